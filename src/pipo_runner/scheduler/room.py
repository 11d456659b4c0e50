"""A budget, in units and in bytes, for what is kept in memory."""

from pipo_runner.flow.units import Unit

__all__ = ["Room"]


class Room:
    def __init__(self, *, units: int, size: int) -> None:
        self._most_units = units
        self.spare_bytes = size
        self.sizes: dict[int, int] = {}  # by unit number

    def keep(self, unit: Unit) -> None:
        self.spare_bytes -= unit.size - self.sizes.get(unit.number, 0)
        self.sizes[unit.number] = unit.size

    def forget(self, number: int) -> None:
        self.spare_bytes += self.sizes.pop(number, 0)

    def is_outgrown_by(self, unit: Unit) -> bool:
        return self.spare_bytes <= 0 and unit.size > self.sizes.get(unit.number, 0)

    @property
    def spare_units(self) -> int:
        return self._most_units - len(self.sizes)

    @property
    def is_full(self) -> bool:
        return len(self.sizes) >= self._most_units or self.spare_bytes <= 0
