"""One running program, from its start until nothing of it is left."""

import errno
import os
import signal
import subprocess
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager, suppress

import trio

from pipo_connectors.capabilities.program.messages import Exit
from pipo_connectors.capabilities.program.orphans import Orphans
from pipo_connectors.capabilities.program.pipes import Pipe
from pipo_connectors.capabilities.program.sessions import GUARD, living_in, signal_session
from pipo_connectors.failures import StepError
from pipo_lang.errors import lone_error

__all__ = ["Child", "open_child"]

_LINGER_S = 0.5  # for what a program leaves running, such as a `tee` with lines still to pass on
_GRACE_S = 2
_KILLING_S = 3
_LOOK_S = 0.01
_COLLECT_S = 1
_MOST_UNREAD = 2**18


class Child:
    def __init__(
        self,
        process: trio.Process,
        guard: trio.Process,
        stdout: Pipe,
        stderr: Pipe,
        on_stderr: Callable[[bytes], None],
    ) -> None:
        self.pid = process.pid
        self.unread = b""  # once its block is left: the output that nobody took, up to a limit
        self._process = process
        self._guard = guard
        self._stdout = stdout
        self._stderr = stderr
        self._on_stderr = on_stderr
        self._is_gone = trio.Event()

    @property
    def has_exited(self) -> bool:
        return self._process.returncode is not None

    async def read(self) -> bytes:
        """The next of its stdout, or nothing at the end. While nobody reads, the program waits."""
        return await self._stdout.read()

    async def wait(self) -> Exit:
        await self._is_gone.wait()
        return Exit(await self._process.wait())

    async def _feed(self, stdin: bytes) -> None:
        assert self._process.stdin
        with suppress(trio.BrokenResourceError):  # a program need not read it all
            await self._process.stdin.send_all(stdin)
        await self._process.stdin.aclose()

    async def _pass_on_stderr(self) -> None:
        while chunk := await self._stderr.read():
            self._on_stderr(chunk)

    async def _outlast(self, orphans: Orphans) -> None:
        while orphans.are_inherited and not self.has_exited:
            with trio.move_on_after(_COLLECT_S):
                await self._process.wait()
            orphans.collect()
        await self._process.wait()
        if not await self._empties(within=_LINGER_S):
            await self._end()
        self._give_up()

    async def _close(self) -> None:
        if not self._is_gone.is_set():
            await self._end(meanwhile=self._take_ready)
            self._give_up()
        self._take_ready()

    async def _end(self, meanwhile: Callable[[], None] = lambda: None) -> None:
        for number, within in (signal.SIGTERM, _GRACE_S), (signal.SIGKILL, _KILLING_S):
            signal_session(self.pid, number)
            if await self._empties(within=within, meanwhile=meanwhile):
                return

    async def _empties(
        self, *, within: float, meanwhile: Callable[[], None] = lambda: None
    ) -> bool:
        with trio.move_on_after(within) as waiting:
            while not self.has_exited or living_in(self.pid):
                meanwhile()
                await trio.sleep(_LOOK_S)
        return not waiting.cancelled_caught

    def _give_up(self) -> None:
        self._guard.kill()  # the session's id is free now, and may come to name a stranger's
        self._stdout.give_up()
        self._stderr.give_up()
        self._is_gone.set()

    def _take_ready(self) -> None:
        """A program that prints as it winds up must not block on a full pipe."""
        while len(self.unread) < _MOST_UNREAD and (chunk := self._stdout.read_ready()):
            self.unread += chunk
        if chunk := self._stderr.read_ready():
            self._on_stderr(chunk)


@asynccontextmanager
async def open_child(
    argv: Sequence[str],
    *,
    cwd: str,
    env: Mapping[str, str],
    stdin: bytes,
    on_stderr: Callable[[bytes], None],
    orphans: Orphans,
) -> AsyncIterator[Child]:
    """Leaving the block ends what is left: SIGTERM, then SIGKILL. Raises `StepError`."""
    quiet = subprocess.DEVNULL
    async with AsyncExitStack() as ours:
        with ExitStack() as theirs, _explaining(argv[0]), orphans.starting():
            watched, lifeline = _pipe(reader=theirs, writer=ours)
            stdout, printing = _pipe(reader=ours, writer=theirs)
            stderr, complaining = _pipe(reader=ours, writer=theirs)
            guard = await trio.lowlevel.open_process(
                GUARD, stdin=watched, stdout=quiet, stderr=quiet, env={}, process_group=0
            )
            ours.push_async_callback(_dismiss, guard)
            process = await trio.lowlevel.open_process(
                argv,
                stdin=subprocess.PIPE if stdin else quiet,
                stdout=printing,
                stderr=complaining,
                cwd=cwd,
                env=env,
                start_new_session=True,
            )
            os.write(lifeline, b"%d\n" % process.pid)
            orphans.programs.add(process.pid)
        child = Child(process, guard, Pipe(stdout), Pipe(stderr), on_stderr)
        try:
            with lone_error():
                async with trio.open_nursery() as nursery:
                    if stdin:
                        nursery.start_soon(child._feed, stdin)
                    nursery.start_soon(child._pass_on_stderr)
                    nursery.start_soon(child._outlast, orphans)
                    yield child
                    nursery.cancel_scope.cancel()
        finally:
            with trio.move_on_after(_GRACE_S + 2 * _KILLING_S, shield=True):
                await child._close()
                if process.stdin:
                    await process.stdin.aclose()
            orphans.programs.discard(process.pid)
            orphans.collect()


def _pipe(
    *, reader: ExitStack | AsyncExitStack, writer: ExitStack | AsyncExitStack
) -> tuple[int, int]:
    reading, writing = os.pipe()
    reader.callback(os.close, reading)
    writer.callback(os.close, writing)
    return reading, writing


async def _dismiss(guard: trio.Process) -> None:
    guard.kill()
    with trio.move_on_after(_KILLING_S, shield=True):
        await guard.wait()


@contextmanager
def _explaining(program: str) -> Iterator[None]:
    try:
        yield
    except ValueError:
        message = f"an argument or variable for {program} holds a NUL, or a variable's name a ="
        raise StepError("encode", message, hint="pass such data in 'stdin'") from None
    except OSError as error:
        message = f"cannot start {program}: {error.strerror}"
        if error.errno == errno.E2BIG:
            raise StepError("encode", message, hint="pass large data in 'stdin'") from None
        hint = "check its permissions, and the limits on processes and open files"
        if error.errno in (errno.ENOEXEC, errno.ENOENT):
            hint = "a script needs a #! line that names an installed program, and LF line ends"
        raise StepError("io", message, hint=hint) from None
