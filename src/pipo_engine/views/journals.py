"""Read what a status needs from journals, and only again when it may have changed.

Opening a journal costs several times as much as asking a runner. A running pipeline's outline
holds for as long as its run and its version do. All of a stopped one's holds until its files
change or a budget day ends.
"""

from collections.abc import Callable
from contextlib import closing
from functools import partial

import attrs
import trio

from pipo_engine.engine import Engine
from pipo_engine.operations.lifecycle import Info
from pipo_engine.stamps import journal_stamp
from pipo_lang.errors import PipoError
from pipo_runner.history.offline import masked_offline
from pipo_runner.history.resting import Resting
from pipo_runner.history.view import History, Outline
from pipo_runner.live.budget.days import Day, day_at

__all__ = ["Glance", "Journals"]

_AT_ONCE = 2
_PATIENCE_S = 1.5


@attrs.frozen(kw_only=True)
class Glance:
    outline: Outline
    spent: float  # USD, in the home's day
    resting: Resting | None = None
    own_day: Day | None = None
    spent_in_own_day: float = 0


class Journals:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._room = trio.Semaphore(_AT_ONCE)
        self._kept: dict[str, tuple[object, Glance]] = {}

    async def while_running(self, info: Info, day: Day) -> Glance:
        """Leaves out what its runner can say. Raises `PipoError`."""
        name, run = info["name"], (info["pid"], info["started_at"], info["version"])
        if glance := self._recalled(name, run):
            return glance
        glance = await self._read(name, partial(self._outline, name, day))
        outline = glance.outline
        # A runner is registered before its start is committed.
        if outline.alive_since and outline.version == info["version"] and not outline.can_spend:
            self._kept[name] = run, glance
        return glance

    async def at_rest(self, info: Info, day: Day, zone: str | None, now: int) -> Glance:
        """Raises `PipoError`."""
        name = info["name"]
        path = self._engine.home.journal_of(name)
        # A commit shows only some time after its write, so a live writer's files prove nothing.
        stamp = None if info["pid"] else journal_stamp(path)
        glance = self._recalled(name, (stamp, day, zone))
        if glance and glance.own_day and glance.own_day.start <= now < glance.own_day.end:
            return glance
        glance = await self._read(name, partial(self._everything, name, day, zone, now))
        if stamp and info["state"] != "starting":
            self._kept[name] = (stamp, day, zone), glance
        return glance

    def keep_only(self, names: set[str]) -> None:
        for name in self._kept.keys() - names:
            del self._kept[name]

    def _recalled(self, name: str, key: object) -> Glance | None:
        kept = self._kept.get(name)
        return kept[1] if kept and kept[0] == key else None

    async def _read(self, name: str, job: Callable[[], Glance]) -> Glance:
        async with self._room:
            with trio.move_on_after(_PATIENCE_S):
                return await self._engine.threads.run(job, abandon=True)
        raise PipoError(
            "unavailable",
            f"the journal {self._engine.home.journal_of(name)} could not be read in time",
            hint="see whether another program has locked it, and whether its disk answers",
        )

    def _outline(self, name: str, day: Day) -> Glance:
        with closing(History(self._engine.home.journal_of(name), mask=str)) as history:
            return Glance(outline=history.outline(), spent=history.dollars_in(*day))

    def _everything(self, name: str, day: Day, zone: str | None, now: int) -> Glance:
        path = self._engine.home.journal_of(name)
        mask = partial(masked_offline, path, self._engine.environ)
        with closing(History(path, mask=mask)) as history:
            outline = history.outline()
            own_day = day_at(now, zone, outline.reset_at)
            return Glance(
                outline=outline,
                spent=history.dollars_in(*day),
                resting=history.at_rest(name),
                own_day=own_day,
                spent_in_own_day=history.dollars_in(*own_day),
            )
