"""Bound the function calls that are under way, by how large and how slow they have been.

A result's size is unknown until it is in memory, and a call that has been sent can no longer
be paused. So few calls go at first, and more while they come back small and soon.
"""

from collections.abc import Sequence

from pipo_runner.flow.moves import Transition

__all__ = ["CallWindow"]

_MOST_CALLS = 2048
_MOST_BYTES = 4 << 20
_SOON_MS = 500


class CallWindow:
    def __init__(self, concurrency: int) -> None:
        self._least = self._size = 2 * concurrency  # some run while others' results commit
        self._sent_at: dict[int, int] = {}  # by unit number

    @property
    def room(self) -> int:
        return self._size - len(self._sent_at)

    def sent(self, calls: Sequence[Transition], now: int) -> None:
        self._sent_at |= dict.fromkeys([move.unit.number for move in calls], now)

    def returned(self, committed: Sequence[Transition], now: int) -> None:
        if not self._sent_at:
            return
        if units := [move.unit for move in committed if move.unit.number in self._sent_at]:
            took = now - min([self._sent_at.pop(unit.number) for unit in units])
            wanted = self._size + (len(units) if took < _SOON_MS else -len(units))
            fitting = _MOST_BYTES // max(1, *[unit.size for unit in units])
            self._size = max(self._least, min(wanted, fitting, _MOST_CALLS))
