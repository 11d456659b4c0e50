"""A change of version: which plan a start runs, what is journaled, and what needs a restart."""

from collections.abc import Iterator, Sequence

import attrs

from pipo_lang.errors import PipoError
from pipo_lang.model.pipeline import Input, Pipeline
from pipo_runner.journal.rows import Change as Row
from pipo_runner.journal.rows import event_row
from pipo_runner.journal.statements import Authorship, Statement, add_version, set_fact
from pipo_runner.journal.store import Journal
from pipo_runner.plan import Plan

__all__ = ["AS_STORED", "Change", "as_stored", "at_start", "needs_restart"]

AS_STORED = Authorship("human", "as stored")  # of a start that nobody asked for


@attrs.frozen
class Change:
    plan: Plan
    by: Authorship
    is_the_file: bool  # the plan is what the pipeline's file now gives
    beside: tuple[Sequence[Row], Sequence[Statement]] = ((), ())  # in the new version's commit

    def version_after(self, latest: int, latest_hash: str | None) -> int:
        return latest if self.plan.hash == latest_hash else latest + 1

    def records(self, version: int, latest: int, now: int) -> tuple[list[Row], list[Statement]]:
        plan, by = self.plan, self.by
        statements = [set_fact("file_hash", plan.hash)] if self.is_the_file else []
        if version == latest:
            return [], statements
        detail = {
            "version": version,
            "previous": latest or None,
            "author": by.author,
            "author_kind": by.kind,
            "reason": by.reason,
            "hash": plan.hash,
        } | ({"proposal": by.proposal} if by.proposal else {})
        rows = [event_row("version.applied", detail, now)] if latest else []
        statements.append(add_version(version, plan, by, now))
        return [*rows, *self.beside[0]], [*statements, *self.beside[1]]


def at_start(plan: Plan, journal: Journal | None) -> Change:
    """The file counts only if it has changed, or every start would undo a rollback."""
    standing = journal and journal.standing()
    if not (journal and standing and standing.latest_version):
        return Change(plan, Authorship("human", "first start"), is_the_file=True)
    by = Authorship("human", "file changed")
    if standing.facts.get("file_hash") == plan.hash != standing.latest_hash:
        return Change(journal.plan(standing.latest_version) or plan, by, is_the_file=False)
    return Change(plan, by, is_the_file=True)


def as_stored(pipeline: str, journal: Journal | None) -> Change:
    """After a crash or a reboot. The file may be half edited, and nobody asked for it to run."""
    if not (plan := journal and journal.plan(journal.standing().latest_version)):
        message = f"{pipeline} has no stored version"
        raise PipoError("not_found", message, hint="start it with `pipo start <file>`")
    return Change(plan, AS_STORED, is_the_file=False)


def needs_restart(old: Pipeline, new: Pipeline) -> Iterator[str]:
    """The changed keys that a runner reads only as it starts."""
    pairs = {
        "output.to": (old.output.to, new.output.to),
        "secrets": (old.secrets, new.secrets),
        "concurrency": (old.concurrency, new.concurrency),
        "lifetime": (old.lifetime, new.lifetime),
        "delivered.stall": (old.delivered.stall, new.delivered.stall),
        "input": (_sources(old), _sources(new)),
    }
    return (key for key, (before, after) in pairs.items() if before != after)


def _sources(pipeline: Pipeline) -> dict[str, Input]:
    inputs = pipeline.named_inputs.items()
    return {
        name: Input(via=each.via, with_=each.with_, format=each.format) for name, each in inputs
    }
