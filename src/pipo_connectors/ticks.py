"""Send a packet at each tick of a timetable: never twice for one tick, and never in a burst."""

import math
from collections.abc import Awaitable, Callable
from typing import NoReturn, Protocol

import attrs

from pipo_connectors.capabilities.clock import Clock, Signal
from pipo_connectors.capabilities.intake import Intake, Record
from pipo_connectors.capabilities.trail import Trail
from pipo_lang.values import Value, iso_time

__all__ = ["LAST", "Grid", "Ticker", "Ticks"]

LAST = "last"  # the mark that holds the time up to which every tick has been dealt with

_LATE_MS = 30_000
_LOOK_MS = 1_000
_SET_BACK_MS = 100
_WRONG_CLOCK_MS = 86_400_000
_LOG_EVERY_MS = 10_000


class Ticks(Protocol):
    def next_after(self, ms: float) -> int: ...

    def latest_by(self, ms: int, *, since: int) -> int:
        """The last tick up to this time. `since` is a tick, and no later."""


@attrs.define
class Grid:
    origin: int
    interval: int

    def next_after(self, ms: float) -> int:
        return self.latest_by(int(ms), since=self.origin) + self.interval

    def latest_by(self, ms: int, *, since: int) -> int:
        return ms - (ms - since) % self.interval


@attrs.define(kw_only=True, eq=False)
class Ticker:
    _data: Callable[[], Awaitable[Value]]
    _intake: Intake
    _clock: Clock
    _trail: Trail
    _keeps_mark: bool = False
    _makes_up: bool = False  # one packet stands for any run of ticks that were missed
    _asked: int = 0
    _wake: Signal = attrs.Factory(Signal)
    _logged_at: float = -math.inf
    _unlogged: int = 0

    def trigger(self) -> None:
        self._asked += 1
        self._wake.set()

    async def run(self, ticks: Ticks, *, after: int) -> NoReturn:
        clock = self._clock
        started = clock.now()
        due, skew = ticks.next_after(after), started - clock.steady()
        while True:
            now = clock.now()
            set_back = skew - (skew := now - clock.steady())
            if isinstance(ticks, Grid) and (set_back > _SET_BACK_MS or due - now > ticks.interval):
                # An interval is real time, whatever the clock is set to.
                due = ticks.origin = min(due - round(max(set_back, 0)), now + ticks.interval)
                after, started = due - ticks.interval, min(started, now)
            elif after - now > _WRONG_CLOCK_MS:
                # Or a clock that once ran years ahead would silence the input until then.
                self._trail.log("warn", f"the clock is far behind the last tick, {iso_time(after)}")
                due, after, started = ticks.next_after(now), now, now
            if due <= now:
                after = ticks.latest_by(now, since=due)
                await self._tick(due, after, is_late=after <= started or now - after > _LATE_MS)
                due = ticks.next_after(after)
            if self._asked:
                self._asked -= 1
                await self._intake.feed([Record(await self._data(), iso_time(clock.now()))])
            else:
                await self._wake.wait(at_most=min(due - clock.now(), _LOOK_MS))

    async def _tick(self, first: int, tick: int, *, is_late: bool) -> None:
        is_sent = self._makes_up or not is_late
        if first < tick or not is_sent:
            self._skipped(first, "the runner was stopped, suspended or busy")
        if is_sent:
            record = Record(
                await self._data(), iso_time(tick), {LAST: tick} if self._keeps_mark else None
            )
            if not await self._intake.feed([record], waits=self._makes_up):
                self._skipped(tick, "the buffer is full, or the journal cannot be written")
        if self._unlogged and self._may_log():
            self._trail.log("warn", f"ticks were skipped {self._unlogged:,} more times")
            self._unlogged = 0

    def _skipped(self, tick: int, why: str) -> None:
        if self._may_log():
            self._trail.log("warn", f"skipped ticks from {iso_time(tick)}: {why}")
        else:
            self._unlogged += 1

    def _may_log(self) -> bool:
        if may := self._clock.steady() - self._logged_at >= _LOG_EVERY_MS:
            self._logged_at = self._clock.steady()
        return may
