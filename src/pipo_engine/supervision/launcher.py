"""Start runners, by way of the process that forks them."""

import signal
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress

import attrs
import trio

from pipo_engine.installed import installed_version
from pipo_engine.supervision.process import Process
from pipo_lang.errors import PipoError
from pipo_lang.values import duration_text, read_stored_json, write_json
from pipo_runner.control.processes import start_of
from pipo_runner.supervised.orders import Order

__all__ = ["Launcher"]

_FORKER_PATIENCE_S = 60


class Launcher:
    def __init__(self, *, start_timeout_s: float) -> None:
        self._start_timeout_s = start_timeout_s
        self._forker: _Forker | None = None
        self._turn = trio.Lock()

    async def launch(self, order: Order) -> Process:
        """Return once the runner is up. Raises `PipoError`, and then the process is gone."""
        try:
            ours, theirs = socket.socketpair()
            async with trio.SocketStream(trio.socket.from_stdlib_socket(ours)) as channel:
                with theirs:
                    process = await self._fork(theirs)
                with trio.move_on_after(self._start_timeout_s) as patience:
                    report = await _report_on(order, channel)
        except OSError as refusal:
            raise _no_process(refusal.strerror) from None
        if not patience.cancelled_caught and report == b"null\n":
            return process
        process.send(signal.SIGKILL)
        exit = await process.ended()
        hint = f"see `pipo logs {order.pipeline}`"
        if patience.cancelled_caught:
            waited = duration_text(self._start_timeout_s * 1000)
            message = f"{order.pipeline} did not start within {waited}"
            raise PipoError("start_failed", message, hint=f"{hint}, or raise engine.start_timeout")
        if not report.endswith(b"\n"):
            raise PipoError("start_failed", f"its runner {exit} as it started", hint=hint)
        error = read_stored_json(report)
        raise PipoError(error["code"], error["message"], hint=error["hint"])

    async def aclose(self) -> None:
        if self._forker:
            await self._forker.aclose()
            self._forker = None

    async def _fork(self, channel: socket.socket) -> Process:
        async with self._turn:
            version = installed_version()
            # A runner must not have one version in memory and import the rest from another.
            if self._forker and not (self._forker.is_alive and self._forker.version == version):
                await self.aclose()
            forker = self._forker = self._forker or await _Forker.start(version)
            if not (pid := await forker.ask(0, [channel.fileno()])):
                await self.aclose()
                raise _no_process("the fork failed")
        return Process(pid, start_of(pid), reap=forker.ask)


def _no_process(why: str | None) -> PipoError:
    hint = "see `pipo logs engine`, and whether the machine is out of memory or descriptors"
    return PipoError("start_failed", f"no process could be started: {why}", hint=hint)


async def _report_on(order: Order, channel: trio.SocketStream) -> bytes:
    report = b""
    with suppress(trio.BrokenResourceError):
        await channel.send_all(f"{write_json(attrs.asdict(order))}\n".encode())
        while not report.endswith(b"\n") and (more := await channel.receive_some()):
            report += more
    return report


@attrs.define(eq=False)
class _Forker:
    version: str | None
    _process: trio.Process
    _socket: socket.socket
    _turn: trio.Lock = attrs.Factory(trio.Lock)

    @classmethod
    async def start(cls, version: str | None) -> "_Forker":
        ours, theirs = socket.socketpair()
        ours.setblocking(False)
        with theirs:
            try:
                process = await trio.lowlevel.open_process(
                    [sys.executable, "-P", "-m", "pipo_runner.supervised.forking"],
                    stdin=theirs,
                    cwd="/",
                    start_new_session=True,
                )
            except OSError:
                ours.close()
                raise
        return cls(version, process, ours)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    async def ask(self, pid: int, descriptors: Sequence[int] = ()) -> int | None:
        """None if it is gone. It is killed rather than left an answer behind."""
        async with self._turn:
            with suppress(OSError, ValueError), trio.move_on_after(_FORKER_PATIENCE_S):
                if descriptors:
                    socket.send_fds(self._socket, [b"fork"], descriptors)
                else:
                    self._socket.send(b"%d" % pid)
                await trio.lowlevel.wait_readable(self._socket)
                return int(self._socket.recv(32))
            self._process.kill()
            return None

    async def aclose(self) -> None:
        self._process.kill()
        await self._process.wait()
        async with self._turn:
            self._socket.close()
