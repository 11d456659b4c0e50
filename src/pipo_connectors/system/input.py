"""The running `system` input."""

from typing import NoReturn

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.intake import Intake
from pipo_connectors.capabilities.machine import Machine
from pipo_connectors.capabilities.trail import Trail
from pipo_connectors.system.manifest import SystemSettings
from pipo_connectors.ticks import Grid, Ticker
from pipo_lang.values import Value, duration_ms, iso_time

__all__ = ["System"]


class System:
    def __init__(
        self,
        settings: SystemSettings,
        block: object,
        *,
        machine: Machine,
        intake: Intake,
        clock: Clock,
        trail: Trail,
    ) -> None:
        self._settings = settings
        self._machine = machine
        self._clock = clock
        self._ticker = Ticker(data=self._sample, intake=intake, clock=clock, trail=trail)

    def trigger(self) -> None:
        self._ticker.trigger()

    async def run(self) -> NoReturn:
        now = self._clock.now()
        await self._ticker.run(Grid(now, duration_ms(self._settings.every)), after=now)

    async def _sample(self) -> Value:
        metrics = await self._clock.in_thread(self._machine.read, self._settings.metrics)
        return metrics | {"sampled_at": iso_time(self._clock.now())}
