"""Pass a program's stderr on to the log, without letting a flood crowd out delivery."""

from collections.abc import Sequence

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.trail import Trail
from pipo_connectors.formats.lines import Line, LineSplitter

__all__ = ["StderrLog"]

_MOST_A_SECOND = 1_000


class StderrLog:
    def __init__(self, trail: Trail, clock: Clock) -> None:
        self._trail = trail
        self._clock = clock
        self._lines = LineSplitter()
        self._second_ends = clock.steady() + 1_000
        self._count = 0  # in this second
        self.last_line = ""

    def feed(self, chunk: bytes) -> None:
        if self._clock.steady() >= self._second_ends:
            self._end_second()
        self._log(self._lines.feed(chunk))

    def finish(self) -> None:
        self._log(self._lines.finish())
        self._end_second()

    def _log(self, lines: Sequence[Line]) -> None:
        if texts := [line.text for line in lines if line.text.strip()]:
            for text in texts[: max(_MOST_A_SECOND - self._count, 0)]:
                self._trail.log("warn", text)
            self._count += len(texts)
            self.last_line = texts[-1]

    def _end_second(self) -> None:
        if (extra := self._count - _MOST_A_SECOND) > 0:
            self._trail.log("warn", f"{extra:,} more lines of stderr came in that second")
        self._second_ends, self._count = self._clock.steady() + 1_000, 0
