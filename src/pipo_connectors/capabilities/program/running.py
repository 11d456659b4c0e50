"""The `program` that a step is handed. There is no shell, and every failure is a `StepError`."""

import os
import queue
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial

import attrs
import trio
from outcome import Outcome

from pipo_connectors.capabilities.program.child import Child, open_child
from pipo_connectors.capabilities.program.locating import Locator
from pipo_connectors.capabilities.program.messages import Exit, Finished, Invocation
from pipo_connectors.capabilities.program.orphans import Orphans
from pipo_connectors.capabilities.program.scratch import Scratch, open_scratch
from pipo_connectors.failures import StepError
from pipo_lang.values import duration_text

__all__ = ["Program"]

_STDERR_BYTES = 2**18  # 65,536 characters of any width
_LAST_WORDS = 500


@attrs.frozen(kw_only=True)
class Program:
    _locator: Locator
    _environ: Callable[[], Mapping[str, str]]
    _mask: Callable[[str], str]
    _orphans: Orphans

    def require(self, command: str | None = None, *, cwd: str | None = None) -> None:
        """Blocks. Raises unless `cwd` and this program, or all that were granted in full, exist."""
        for each in [command] if command else self._locator.commands:
            self._locator.program(each)
        self._locator.folder(cwd)

    async def run(
        self,
        invocation: Invocation,
        *,
        timeout_ms: float,
        stdin: bytes = b"",
        max_stdout: int = 2**20,
        keeps_end: bool = False,
    ) -> Finished:
        """Any exit code is a result. Beyond `max_stdout` it is killed, unless this `keeps_end`."""
        stdout, stderr, started, exit = bytearray(), bytearray(), trio.current_time(), None
        keep_stderr = partial(_keep_end, stderr, _STDERR_BYTES)

        async def read_to_the_end(child: Child) -> Exit:
            while chunk := await child.read():
                if not keeps_end and len(stdout) + len(chunk) > max_stdout:
                    message = f"{invocation.command} printed more than {max_stdout:,} bytes"
                    hint = "have it write a file, and pass on the file's name"
                    raise StepError("too_large", message, hint=hint)
                _keep_end(stdout, max_stdout, chunk)
            return await child.wait()

        async with self.start(invocation, stdin=stdin, on_stderr=keep_stderr) as child:
            with trio.move_on_after(timeout_ms / 1000):
                exit = await read_to_the_end(child)
            if exit is None and child.has_exited:  # in time; what it left behind is being ended
                exit = await read_to_the_end(child)
        last_words = self._last_words(stderr) or self._last_words(stdout)
        if exit is None:
            message = f"{invocation.command} was killed after {duration_text(timeout_ms)}"
            hint = "raise 'timeout', or see why it takes so long"
            raise StepError("timeout", message + (last_words and f": {last_words}"), hint=hint)
        return Finished(
            exit=exit,
            stdout=bytes(stdout),
            stderr=bytes(stderr),
            duration_ms=round((trio.current_time() - started) * 1000),
            last_words=last_words,
        )

    def run_blocking(
        self, invocation: Invocation, *, timeout_ms: float, stdin: bytes = b""
    ) -> Finished:
        """For a check in a constructor. It keeps the end of stdout."""
        run = partial(self.run, invocation, timeout_ms=timeout_ms, stdin=stdin, keeps_end=True)
        # In a thread of its own, since this one may already have an event loop.
        outcomes: queue.SimpleQueue[Outcome[Finished]] = queue.SimpleQueue()
        trio.lowlevel.start_thread_soon(lambda: trio.run(run), outcomes.put)
        return outcomes.get().unwrap()

    @asynccontextmanager
    async def start(
        self, invocation: Invocation, *, on_stderr: Callable[[bytes], None], stdin: bytes = b""
    ) -> AsyncIterator[Child]:
        """The program, and all that it starts, runs no longer than the block."""
        locator = self._locator
        path, cwd = await trio.to_thread.run_sync(
            lambda: (locator.program(invocation.command), locator.folder(invocation.cwd))
        )
        async with open_child(
            [path, *invocation.args],
            cwd=cwd,
            env={**self._environ(), "PWD": cwd, **invocation.env},
            stdin=stdin,
            on_stderr=on_stderr,
            orphans=self._orphans,
        ) as child:
            yield child

    def scratch(
        self, files: Mapping[str, bytes] | None = None
    ) -> AbstractAsyncContextManager[Scratch]:
        """A new folder with only these files, to give as `cwd` or in arguments."""
        return open_scratch(files or {})

    def make_room_for(self, cwd: str | None, outputs: Sequence[str]) -> list[str]:
        """Blocks. Create the folders of files that a program is to write, and give their paths."""
        folder = self._locator.folder(cwd)
        paths = [self._locator.absolute(folder, name) for name in outputs]
        for path in paths:
            try:
                os.makedirs(os.path.dirname(path), exist_ok=True)
            except (OSError, ValueError) as error:
                message = f"cannot create the folder of {path}: {getattr(error, 'strerror', error)}"
                raise StepError("io", message, hint="check the path and its permissions") from None
        return paths

    def missing_among(self, outputs: Sequence[str]) -> list[str]:
        """Blocks."""
        return [path for path in outputs if not os.path.exists(path)]

    def _last_words(self, stream: bytearray) -> str:
        # Masked first: the cut could leave half of a secret, which no mask would know.
        text = self._mask(stream[-_STDERR_BYTES:].decode(errors="replace"))
        return text.strip()[-_LAST_WORDS:]


def _keep_end(kept: bytearray, size: int, chunk: bytes) -> None:
    kept += chunk
    del kept[:-size]
