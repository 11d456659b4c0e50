"""The running engine's hold on the approvals: whose turn it is, and what has been decided."""

from weakref import WeakValueDictionary

import attrs
import trio

from pipo_engine.approvals.records import Record, Records, State, is_same_file
from pipo_engine.approvals.standing import Standing, standing_of
from pipo_engine.engine import Engine
from pipo_engine.supervision.pipeline import Pipeline
from pipo_lang.errors import PipoError
from pipo_lang.values import iso_time
from pipo_lang.wording import quoted
from pipo_runner.live.waiting import now_ms

__all__ = ["Ledger"]


class Ledger:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.records = Records(engine.home)
        self._turns: WeakValueDictionary[str, trio.Lock] = WeakValueDictionary()

    def turn(self, name: str) -> trio.Lock:
        """Held from reading an agent's files to the write, decision or start that follows."""
        return self._turns.setdefault(name, trio.Lock())

    async def all(self) -> dict[str, Record]:
        return await self._engine.threads.run(self.records.read)

    async def standing(self, name: str) -> Standing:
        """Raises `not_found`."""
        if not (record := (await self.all()).get(name)):
            message = f"no agent has written a pipeline {quoted(name)}"
            raise PipoError("not_found", message, hint="`pipo approvals` lists those that have")
        return await self.standing_of(record)

    async def standing_of(self, record: Record) -> Standing:
        return await self._engine.threads.run(standing_of, record, self._engine.home)

    async def pipeline(self, name: str) -> Pipeline | None:
        """None if it has never been started."""
        supervisor = self._engine.supervisor
        return await supervisor.one(name) if supervisor.has(name) else None

    async def file_of(self, name: str) -> str | None:
        """The file that the pipeline of this name last ran from."""
        pipeline = await self.pipeline(name)
        return self._engine.supervisor.info(pipeline)["file"] if pipeline else None

    async def in_force(self, name: str) -> Record | None:
        """None also if a human has since given that name to a pipeline of their own."""
        record = (await self.all()).get(name)
        file = record and await self.file_of(name)
        return None if record and file and not is_same_file(file, record.file) else record

    async def decide(
        self, standing: Standing, state: State, *, by: str, note: str | None = None
    ) -> Standing:
        """Call it in the pipeline's turn."""
        mask = self._engine.masker.mask
        record = attrs.evolve(
            standing.record,
            hash=standing.hash,
            state=state,
            decided_at=iso_time(now_ms()),
            decided_by=mask(by),
            note=note and mask(note),
            replaces_decided=standing.record.replaces_decided and state != "approved",
        )
        await self._engine.threads.run(self.records.put, record)
        self._engine.log.info(f"{record.name}: {state} by {by} ({record.hash[:12]})")
        return attrs.evolve(standing, record=record)
