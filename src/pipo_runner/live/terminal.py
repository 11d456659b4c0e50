"""The runner's log and its standard output. Packet data cannot forge a line or drive a terminal."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NoReturn

from pipo_connectors.capabilities.folder import failure_of
from pipo_connectors.failures import StepError
from pipo_runner.live.threads import Threads
from pipo_runner.live.waiting import Bell, now_ms
from pipo_runner.log_file import OwnLog, log_line
from pipo_runner.printable import printable

__all__ = ["Log", "StandardOutput"]

_MOST_UNWRITTEN = 8 << 20


class Log:
    """Lines wait in a bounded queue, so that a reader who stalls cannot stall the runner."""

    def __init__(
        self,
        pipeline: str,
        *,
        mask: Callable[[str], str],
        descriptor: int,
        threads: Threads,
        own_log: OwnLog | None = None,
    ) -> None:
        self._own_log = own_log
        self._pipeline = pipeline
        self._mask = mask
        self._descriptor = descriptor
        self._threads = threads
        self._waiting: list[str] = []
        self._unwritten = 0  # characters, waiting or being written
        self._dropped = 0
        self._added = Bell()

    @property
    def is_written(self) -> bool:
        return not self._unwritten

    async def run(self) -> NoReturn:
        while True:
            while not self._waiting:
                await self._added.wait()
            text, self._waiting = "".join(self._waiting), []
            # A closed pipe or a full disk under the log must not stop deliveries.
            with suppress(OSError):
                await self._threads.run(
                    _write_all, self._descriptor, text, self._own_log, abandon=True
                )
            self._unwritten -= len(text)
            if dropped := self._dropped:
                self._dropped = 0
                self.write(
                    [("warn", f"{dropped:,} lines were dropped: the log is read too slowly")]
                )

    def info(self, text: str) -> None:
        self.write([("info", text)])

    def warn(self, text: str) -> None:
        self.write([("warn", text)])

    def error(self, text: str) -> None:
        self.write([("error", text)])

    def write(self, lines: Iterable[tuple[str, str]]) -> None:
        """Each line is a level and its text."""
        now = now_ms()
        for level, line in lines:
            if self._unwritten > _MOST_UNWRITTEN:
                self._dropped += 1
                continue
            text = log_line(now, level, self._pipeline, self._mask(line))
            self._waiting.append(text)
            self._unwritten += len(text)
        self._added.ring()


class StandardOutput:
    """A pipe or a file is a destination, and gets the exact text. A terminal or a log shows it."""

    def __init__(
        self, *, mask: Callable[[str], str], descriptor: int, own_log: OwnLog | None = None
    ) -> None:
        self._own_log = own_log
        self._mask = mask
        self._descriptor = descriptor
        self._is_display = bool(own_log) or os.isatty(descriptor)

    def print(self, text: str) -> None:
        if self._is_display:
            text = "\n".join(map(printable, self._mask(text).split("\n")))
        try:
            _write_all(self._descriptor, text, self._own_log)
        except BrokenPipeError:
            hint = "pending packets will be printed at the next start"
            raise StepError("closed", "standard output was closed", hint=hint) from None
        except OSError as error:
            raise failure_of(error, "standard output") from error


def _write_all(descriptor: int, text: str, own_log: OwnLog | None) -> None:
    if own_log:
        own_log.rotate_if_large()
    rest = memoryview(text.encode(errors="replace"))
    while rest:
        rest = rest[os.write(descriptor, rest) :]
