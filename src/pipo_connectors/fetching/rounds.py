"""When an input fetches: on its timetable, on request, and again after a round that fell short."""

from collections.abc import Awaitable, Callable
from typing import NoReturn

import attrs

from pipo_connectors.capabilities.clock import Clock, Signal
from pipo_connectors.capabilities.memory import Marks, Memory
from pipo_connectors.capabilities.trail import Trail
from pipo_connectors.failures import StepError
from pipo_connectors.timetable import Timetable
from pipo_connectors.timing import Timed
from pipo_lang.errors import PipoError
from pipo_lang.values import duration_ms

__all__ = ["NoRoom", "Pace", "Rounds", "for_an_input"]

_FIRST_RETRY_MS = 1_000
_LONGEST_RETRY_MS = 3_600_000
_LONGEST_POSTPONEMENT_MS = 86_400_000
_BUSY = (429, 503)


class NoRoom(Exception):
    """Raised by a round when the runner takes no more packets."""


def for_an_input(error: PipoError) -> PipoError:
    """The usual hints of a request point to `on_error`, which an input does not have."""
    if "on_error" not in error.hint:
        return error
    remedy = "raise with.timeout" if error.code == "timeout" else "check the server"
    hint = f"it is tried again later; if this goes on, {remedy}"
    return PipoError(error.code, error.message, hint=hint)


@attrs.frozen(kw_only=True)
class Pace:
    wait_for_room_ms: int
    # `every` counts from such a round's end, and a start takes up one that was cut short.
    is_long: bool = False


class Rounds:
    """Keeps the marks `last`, `not_before` and `unfinished`."""

    def __init__(
        self, settings: Timed, pace: Pace, *, clock: Clock, memory: Memory, trail: Trail
    ) -> None:
        self._timetable = None if settings.cron is None else Timetable(settings)
        self._every = duration_ms(settings.every) if settings.every else 0
        self._pace = pace
        self._clock = clock
        self._memory = memory
        self._trail = trail
        self._triggered = Signal()
        self._retry_ms = _FIRST_RETRY_MS

    def trigger(self) -> None:
        self._triggered.set()

    async def run(
        self,
        round: Callable[[], Awaitable[Marks]],
        kept: Marks,
        *,
        is_urgent: Callable[[], bool] = lambda: False,
    ) -> NoReturn:
        """A round gives the marks that close it, or raises `NoRoom` or `PipoError`.

        An urgent one does not wait for the timetable.
        """
        now = self._clock.now()
        last = min(kept.get("last", 0), now)  # the clock may have been set back
        is_overdue = not self._timetable and (not last or last + self._every <= now)
        due = now if is_overdue or kept.get("unfinished") or is_urgent() else self._regular(last)
        due = max(due, min(kept.get("not_before", 0), now + _LONGEST_POSTPONEMENT_MS))
        while True:
            await self._clock.sleep_until(due, unless=self._triggered)
            due = await self._attempt(round, is_urgent)

    async def _attempt(
        self, round: Callable[[], Awaitable[Marks]], is_urgent: Callable[[], bool]
    ) -> float:
        """Give the time of the next one."""
        now, began = self._clock.now, self._clock.now()
        if self._pace.is_long:
            await self._memory.save({"unfinished": True})
        try:
            closing = await round()
        except NoRoom:
            self._trail.log("info", "the pipeline takes no more for now; the rest is fetched later")
            return self._regular(began) if self._timetable else now() + self._pace.wait_for_room_ms
        except PipoError as error:
            self._trail.failed(for_an_input(error))
            return await self._after_failure(error, now() if self._pace.is_long else began)
        self._retry_ms = _FIRST_RETRY_MS
        last = now() if self._pace.is_long else began
        await self._memory.save({**closing, "last": last, "not_before": None, "unfinished": None})
        due = self._regular(last)
        return min(due, now() + _FIRST_RETRY_MS) if is_urgent() else due

    async def _after_failure(self, error: PipoError, last: float) -> float:
        now = self._clock.now()
        due = min(now + self._retry_ms, self._regular(last))
        self._retry_ms = min(2 * self._retry_ms, _LONGEST_RETRY_MS)
        if isinstance(error, StepError) and error.status in _BUSY and error.retry_after:
            not_before = now + min(round(error.retry_after * 1000), _LONGEST_POSTPONEMENT_MS)
            await self._memory.save({"not_before": not_before})
            return max(due, not_before)
        return due

    def _regular(self, last: float) -> float:
        now = self._clock.now()
        if self._timetable:
            return self._timetable.next_after(max(now, last))
        return now + self._every - max(now - last, 0) % self._every  # missed ones are skipped
