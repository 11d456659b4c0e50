"""The wall clock, and a way for a task to sleep until there may be something to do."""

import time
from collections.abc import Callable

import trio

__all__ = ["Bell", "Clock", "now_ms", "until"]

Clock = Callable[[], int]  # epoch ms

_POLL_S = 0.01


def now_ms() -> int:
    return time.time_ns() // 1_000_000


async def until(condition: Callable[[], bool]) -> None:
    """For the end of a run only, where polling keeps bookkeeping off the hot path."""
    while not condition():  # noqa: ASYNC110
        await trio.sleep(_POLL_S)


class Bell:
    """A ring with nobody waiting is lost, so look for work and wait with no await between."""

    def __init__(self) -> None:
        self._waiting = trio.lowlevel.ParkingLot()

    def ring(self) -> None:
        if self._waiting:
            self._waiting.unpark_all()

    async def wait(self, *, at_most_ms: float | None = None) -> None:
        if at_most_ms is None:
            await self._waiting.park()
        else:
            with trio.move_on_after(max(at_most_ms, 0) / 1000):
                await self._waiting.park()
