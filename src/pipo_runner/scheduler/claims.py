"""Writes that would replace each other take turns, so that each is checked before the next."""

from pipo_runner.flow.units import Unit
from pipo_runner.scheduler.lines import Lines
from pipo_runner.scheduler.sleepers import Awaits, Sleepers

__all__ = ["Claims"]


class Claims:
    def __init__(self, sleepers: Sleepers) -> None:
        self.lines = Lines()
        self._sleepers = sleepers

    def take(self, unit: Unit) -> bool:
        """Join the line for the unit's claim, and say whether it is its turn."""
        spot = self.lines.spots.get(unit.number)
        if not spot or spot.key != unit.claim:
            self.release(unit.number)
            if unit.claim is None:
                return True
            self.lines.join(unit.number, unit.claim)
        return self.lines.first[unit.claim].number == unit.number

    def is_free(self, unit: Unit) -> bool:
        return unit.claim not in self.lines.first

    def release(self, number: int) -> None:
        if (claim := self.lines.leave(number)) is not None:
            self._sleepers.wake(self.lines.first[claim].number, Awaits.CLAIM)
