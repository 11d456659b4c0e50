"""Decide when an engine has had nothing to do for long enough."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import trio

from pipo_runner.live.waiting import Bell

__all__ = ["Wakefulness"]


class Wakefulness:
    def __init__(self) -> None:
        self._holders = 0
        self._stirred = Bell()

    def stir(self) -> None:
        """Start the idle time again."""
        self._stirred.ring()

    @contextmanager
    def held(self) -> Iterator[None]:
        """No sleep while this lasts, and the idle time starts at its end."""
        self._holders += 1
        try:
            yield
        finally:
            self._holders -= 1
            self.stir()

    async def until_idle(self, seconds: float, *, is_busy: Callable[[], bool]) -> None:
        """Whoever changes the answer of `is_busy` must stir."""
        while True:
            with trio.move_on_after(seconds) as quiet:
                await self._stirred.wait()
            if quiet.cancelled_caught and not (self._holders or is_busy()):
                return
