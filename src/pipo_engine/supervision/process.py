"""A runner's process, whether this engine started it or found it."""

import os
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

import attrs
import trio

from pipo_runner.control.processes import is_alive

__all__ = ["Exit", "Process"]

_POLL_S = 0.5


class Exit(NamedTuple):
    """Neither is known of a process that was found."""

    code: int | None = None
    signal: str | None = None

    def __str__(self) -> str:
        if self.signal:
            return f"was ended by {self.signal}"
        return "ended" if self.code is None else f"exited with code {self.code}"


@attrs.frozen
class Process:
    pid: int
    start: int | None  # tells it from a later process with that pid
    reap: Callable[[int], Awaitable[int | None]] | None = None

    @property
    def is_alive(self) -> bool:
        return is_alive(self.pid, self.start)

    def send(self, number: signal.Signals) -> None:
        if self.is_alive:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(self.pid, number)

    async def ended(self) -> Exit:
        """Call this once."""
        try:
            await self._wait()
        except (AttributeError, OSError):  # it is gone, or this system has no pidfd
            while self.is_alive:  # noqa: ASYNC110
                await trio.sleep(_POLL_S)
        code = await self.reap(self.pid) if self.reap else None
        if code is None or code >= 0:
            return Exit(code=code)
        names = {each.value: each.name for each in signal.Signals}
        return Exit(signal=names.get(-code, f"signal {-code}"))

    async def _wait(self) -> None:
        descriptor = os.pidfd_open(self.pid)
        try:
            if self.is_alive:  # only now does the descriptor surely mean this process
                await trio.lowlevel.wait_readable(descriptor)
        finally:
            os.close(descriptor)
