"""The units that are journaled and not yet started, in the order of their places.

The newest few stay in memory, which in steady running is all of them. Older ones are let
go, and read back from the journal in pages. Units that share a place always go together.
"""

from collections import deque
from collections.abc import Sequence

from pipo_runner.flow.moves import Transition

__all__ = ["Backlog"]

_MOST_UNITS = 4096
_MOST_BYTES = 4 << 20


class Backlog:
    def __init__(self, *, stored_up_to: int) -> None:
        self.started_up_to = 0
        self.stored_up_to = stored_up_to
        self._newest: deque[Transition] = deque()
        self._bytes = 0

    def add(self, moves: Sequence[Transition]) -> None:
        self._newest += moves
        self._bytes += sum([move.unit.size for move in moves])

    def shed(self, *, everything: bool = False) -> None:
        """Let go of what is beyond the bounds."""
        units, size = len(self._newest), self._bytes
        shed = self._take(units - (0 if everything else self._worth_keeping), size + 1)
        shed += self._take(units, self._bytes - _MOST_BYTES)
        if shed:
            self.stored_up_to = shed[-1].unit.place

    @property
    def is_behind(self) -> bool:
        """Whether the next units are only in the journal."""
        return self.started_up_to < self.stored_up_to

    @property
    def is_far_behind(self) -> bool:
        """Whether a new unit is sure to be let go, and read back."""
        return self.stored_up_to - self.started_up_to > _MOST_UNITS

    def start(self, units: int, size: int) -> list[Transition]:
        """The next units in memory, up to about so many units and bytes."""
        if self.is_behind or not (moves := self._take(units, size)):
            return []
        self.started_up_to = moves[-1].unit.place
        return moves

    @property
    def _worth_keeping(self) -> int:
        """A few are enough to catch up with. From far behind, even those would go stale."""
        if self.is_far_behind:
            return 0
        return _MOST_UNITS // 8 if self.is_behind else _MOST_UNITS

    def _take(self, units: int, size: int) -> list[Transition]:
        newest = self._newest
        if len(newest) <= units and self._bytes < size:
            self._newest, self._bytes = deque(), 0
            return list(newest)
        moves: list[Transition] = []
        place = None
        while newest and ((len(moves) < units and size > 0) or newest[0].unit.place == place):
            moves.append(move := newest.popleft())
            place = move.unit.place
            size -= move.unit.size
            self._bytes -= move.unit.size
        return moves
