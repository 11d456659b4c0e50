"""Bound what all readers of events together take from the gateway and the runners."""

import trio

from pipo_engine.engine import Engine

__all__ = ["Pace"]

_EVENTS_A_SECOND = 8000
_EVENTS_A_PAGE = 80  # what it costs merely to ask
_BURST_S = 1


class Pace:
    def __init__(self, engine: Engine) -> None:
        self._booked_until = -float("inf")

    async def wait_to_read(self, events: int) -> None:
        """First come, first served."""
        start = max(self._booked_until, trio.current_time() - _BURST_S)
        self._booked_until = start + (events + _EVENTS_A_PAGE) / _EVENTS_A_SECOND
        await trio.sleep_until(start)
