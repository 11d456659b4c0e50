"""Keep proposals in the journal: masked, bounded, and with an event for each change of state."""

import attrs

from pipo_lang.errors import PipoError
from pipo_lang.values import write_json
from pipo_runner.journal.rows import Change as Row
from pipo_runner.journal.rows import event_row
from pipo_runner.journal.statements import Statement, save_proposal
from pipo_runner.live.parts import Parts
from pipo_runner.plan import Plan
from pipo_runner.proposals.quoting import without_messages
from pipo_runner.proposals.records import (
    BODY,
    OPEN,
    Record,
    masked,
    rejected,
    shown,
    stale,
    unknown,
)

__all__ = ["Book"]

_MOST_OPEN = 20  # for each kind of author, so that agents cannot crowd humans out
_IN_EVENTS = ("base_version", "author", "author_kind", "reason")
_IN_EVENTS_IF_SET = ("held_because", "applied_version", "decided_by", "decision")


@attrs.frozen
class Book:
    _parts: Parts

    async def shown(self, record: Record) -> Record:
        graph = self._parts.versions.in_force
        safe = await self._parts.threads.run(masked, record, graph.mask)
        return shown(safe, latest=graph.version)

    async def save(self, record: Record, *, plan: str | None = None, is_news: bool = True) -> None:
        """An open proposal keeps the plan that it was first saved with."""
        rows, statements = await self.entries(record, plan)
        ticket = self._parts.commits.request(rows=rows if is_news else (), statements=statements)
        await ticket.committed()

    async def entries(
        self, record: Record, plan: str | None = None
    ) -> tuple[list[Row], list[Statement]]:
        """For a commit that holds more."""
        return await self._parts.threads.run(self._entries, record, plan, self._parts.now())

    async def open_one(self, id: str) -> Record:
        record = await self._parts.threads.run(self._parts.journal.proposal, id)
        if not record:
            raise unknown(id)
        if record["state"] not in OPEN:
            why = f": {record['decision']}" if record["decision"] else ""
            message = f"{id} is already {record['state']}{why}"
            raise PipoError("invalid_state", message, hint="make a new proposal")
        return record

    async def plan_of(self, id: str) -> Plan:
        def read() -> Plan:
            stored = self._parts.journal.proposed_plan(id)
            return Plan.from_json(self._parts.services.masker.from_stored(stored))

        return await self._parts.threads.run(read)

    async def has_room(self, author_kind: str) -> bool:
        open_ones = await self._parts.threads.run(self._parts.journal.open_proposals)
        return sum(kind == author_kind for _, _, kind in open_ones) < _MOST_OPEN

    async def reject_stale(self) -> None:
        """They could never be applied, and would take the room of those that can."""
        parts, latest = self._parts, self._parts.versions.in_force.version
        for id, base_version, _ in await parts.threads.run(parts.journal.open_proposals):
            if base_version != latest:
                problem = stale(base_version, latest)
                await self.save(rejected(await self.open_one(id), [problem], now=parts.now()))

    def _entries(
        self, record: Record, plan: str | None, now: int
    ) -> tuple[list[Row], list[Statement]]:
        masker = self._parts.services.masker
        summary = masked(record, masker.mask)
        detail = {"proposal": record["id"]} | {key: summary[key] for key in _IN_EVENTS}
        detail |= {key: summary[key] for key in _IN_EVENTS_IF_SET if summary[key]}
        summary["verification"], messages = without_messages(summary["verification"])
        body = write_json({key: summary.pop(key) for key in BODY})
        statements = save_proposal(summary, body, plan and masker.to_stored(plan), messages)
        return [event_row(f"proposal.{record['state']}", detail, now)], statements
