"""Find where in a journal a time falls. Packets' numbers ascend with their arrival."""

from bisect import bisect_left
from collections.abc import Callable

__all__ = ["NO_NUMBER", "first_number_at"]

NO_NUMBER = 2**40  # beyond every unit's


def first_number_at(time: int, arrival_from: Callable[[int], int | None]) -> int:
    """No earlier packet arrived at that time or later.

    `arrival_from` says when the first packet with at least a given number arrived, if any has.
    """

    def is_late_enough(number: int) -> bool:
        return (arrival := arrival_from(number)) is None or arrival >= time

    return bisect_left(range(NO_NUMBER), True, key=is_late_enough)
