"""The running `schedule` input."""

from typing import NoReturn

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.intake import Intake
from pipo_connectors.capabilities.memory import Memory
from pipo_connectors.capabilities.trail import Trail
from pipo_connectors.schedule.manifest import ScheduleSettings
from pipo_connectors.ticks import LAST, Grid, Ticker
from pipo_connectors.timetable import Timetable
from pipo_lang.values import Value, duration_ms

__all__ = ["Schedule"]


class Schedule:
    def __init__(
        self,
        settings: ScheduleSettings,
        block: object,
        *,
        intake: Intake,
        memory: Memory,
        clock: Clock,
        trail: Trail,
    ) -> None:
        self._settings = settings
        self._memory = memory
        self._clock = clock
        self._timetable = None if settings.every else Timetable(settings)
        # A plain interval counts from each start.
        self._remembers = bool(self._timetable) or settings.missed == "once"
        self._ticker = Ticker(
            data=self._payload,
            intake=intake,
            clock=clock,
            trail=trail,
            keeps_mark=self._remembers,
            makes_up=settings.missed == "once",
        )

    def trigger(self) -> None:
        self._ticker.trigger()

    async def run(self) -> NoReturn:
        settings, last = self._settings, self._clock.now()
        if self._remembers:
            kept = await self._memory.load(f"{settings.cron} {settings.timezone} {settings.every}")
            last = kept.get(LAST, last)
            if not kept:
                await self._memory.save({LAST: last})
        ticks = self._timetable or Grid(last, duration_ms(settings.every or ""))
        await self._ticker.run(ticks, after=last)

    async def _payload(self) -> Value:
        return {} if self._settings.payload is None else self._settings.payload
