"""Gather how all pipelines stand, side by side, so that none waits for one that is stuck.

Nothing here touches the idle clock, or runs unless it is asked.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, cast

import trio

from pipo_engine.engine import Engine
from pipo_engine.operations.views import AgentBudget, InFull, Resources, Statuses
from pipo_engine.stamps import Stamp, stamp_of
from pipo_engine.supervision.pipeline import Pipeline
from pipo_engine.views.describing import described
from pipo_engine.views.journals import Glance, Journals
from pipo_engine.views.resources import ResourceMeter
from pipo_engine.views.runners import Runners
from pipo_lang.errors import PipoError
from pipo_runner.config import Config
from pipo_runner.config.loading import load_config
from pipo_runner.live.budget.days import Day, day_at
from pipo_runner.live.budget.report import spending_of
from pipo_runner.live.waiting import now_ms

__all__ = ["Survey"]

_LISTING_S = 0.5


class _Today(NamedTuple):
    config: Config
    day: Day


class Survey:
    """Get it with `engine.part(Survey)`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._runners = engine.part(Runners)
        self._journals = engine.part(Journals)
        self._meter = ResourceMeter()
        self._config = engine.config
        self._config_stamp: Stamp | None = None

    async def statuses(self, name: str | None = None) -> Statuses:
        """By name. The budget is the whole home's even with a `name`, which may be `not_found`."""
        named = [await self._engine.supervisor.one(name)] if name else None
        everyone, today = await self._everyone(), await self._today()
        items, spent = await self._gather(named or everyone, everyone, today)
        return {"pipelines": items, "agent_budget": _budget(today, spent)}

    async def pipeline(self, name: str) -> InFull:
        one = [await self._engine.supervisor.one(name)]
        return (await self._gather(one, one, await self._today()))[0][0]

    async def agent_budget(self) -> AgentBudget:
        everyone, today = await self._everyone(), await self._today()
        return _budget(today, (await self._gather([], everyone, today))[1])

    async def _gather(
        self, shown: Sequence[Pipeline], spenders: Sequence[Pipeline], today: _Today
    ) -> tuple[list[InFull], dict[str, float]]:
        """The `shown` in full, and what each of these and of the `spenders` has spent."""
        items: dict[str, InFull] = {}
        spent: dict[str, float] = {}
        resources: dict[int, Resources] = {}

        async def look_at(pipeline: Pipeline, is_shown: bool) -> None:
            runner = await self._runners.status_of(pipeline) if is_shown else None
            info, now = self._engine.supervisor.info(pipeline), now_ms()
            found: Glance | PipoError
            try:
                if runner or (pipeline.process and not is_shown):
                    found = await self._journals.while_running(info, today.day)
                else:
                    zone = today.config.engine.timezone
                    found = await self._journals.at_rest(info, today.day, zone, now)
                spent[pipeline.name] = found.spent
            except PipoError as error:
                found = (
                    error if self._engine.home.has_pipeline(pipeline.name) else _unborn(pipeline)
                )
            if is_shown:
                items[pipeline.name] = described(info, runner, found, now)

        async with trio.open_nursery() as looks:
            for pipeline in shown:
                looks.start_soon(look_at, pipeline, True)
            for pipeline in set(spenders).difference(shown):
                looks.start_soon(look_at, pipeline, False)
        if pids := {pid for item in items.values() if (pid := item["pid"])}:
            resources = await self._engine.threads.run(self._meter.measure, pids)
        for item in items.values():
            item["resources"] = resources.get(item["pid"] or 0)
        return [items[each.name] for each in shown], dict(sorted(spent.items()))

    async def _everyone(self) -> list[Pipeline]:
        """The supervisor's look must not be cut short, so it is only not waited for."""
        supervisor, has_looked = self._engine.supervisor, trio.Event()
        errors: list[Exception] = []

        async def look() -> None:
            try:
                await supervisor.all()
            except Exception as error:  # noqa: BLE001 - it is the caller's, not the engine's
                errors.append(error)
            has_looked.set()

        self._engine.nursery.start_soon(look)
        with trio.move_on_after(_LISTING_S):
            await has_looked.wait()
        if errors:
            raise errors[0]
        known = supervisor.known
        self._journals.keep_only({each.name for each in known})
        return known

    async def _today(self) -> _Today:
        """By config.yaml as the next runner will have it, or as it last was valid."""
        engine = self._engine
        stamp = stamp_of(engine.home.config_file)
        if not stamp or stamp != self._config_stamp:
            with suppress(PipoError):
                self._config = await engine.threads.run(load_config, engine.home)
            self._config_stamp = stamp
        return _Today(self._config, day_at(now_ms(), self._config.engine.timezone))


def _budget(today: _Today, spent: dict[str, float]) -> AgentBudget:
    return cast(AgentBudget, spending_of(spent, today.config, today.day))


def _unborn(pipeline: Pipeline) -> PipoError:
    hint = f"see `pipo logs {pipeline.name}`"
    return pipeline.error or PipoError("not_found", "it has no journal yet", hint=hint)
