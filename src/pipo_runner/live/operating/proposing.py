"""The change protocol: examine a proposal, dry-run it, then apply, hold or reject it.

The slow parts run in child processes, for one proposal at a time. They do not keep an operator
from applying a version meanwhile, so the base is looked at once more as a proposal is applied.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

import attrs
import trio

from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_lang.wording import clipped
from pipo_runner.journal.statements import Authorship
from pipo_runner.live.changes import Change
from pipo_runner.live.operating.applying import Applying
from pipo_runner.live.operating.proposal_book import Book
from pipo_runner.live.parts import Parts
from pipo_runner.live.surroundings import variables_of
from pipo_runner.live.versions import relocated
from pipo_runner.operations.arguments import ApplyProposal, Propose, RejectProposal
from pipo_runner.operations.handling import OperationError, Progress, described
from pipo_runner.operations.results import Problem
from pipo_runner.plan import Plan
from pipo_runner.proposals.child import examine_in_child
from pipo_runner.proposals.findings import Findings, Question
from pipo_runner.proposals.records import OPEN, Record, drafted, rejected, stale

__all__ = ["Proposing"]

_MOST_WAITING = 4  # for their turn


class Proposing:
    def __init__(self, parts: Parts, applying: Applying) -> None:
        self._parts = parts
        self._applying = applying
        self._book = Book(parts)
        self._turn = trio.Lock()

    async def propose(self, args: Propose, progress: Progress) -> Value:
        parts, book = self._parts, self._book
        async with self._in_turn(may_be_refused=args.by_kind == "agent"):
            await book.reject_stale()
            graph = parts.versions.in_force
            args = await self._with_source(args)
            findings = await parts.threads.run(
                self._examine, args, graph.plan, graph.version, abandon=True
            )
            verify = graph.pipeline.agent.verify if args.by_kind == "agent" else None
            record = drafted(args, findings, graph.plan.name, verify=verify, now=parts.now())
            if findings.plan is None:
                return await self._reject(record, findings.problems)
            has_room = await book.has_room(args.by_kind)
            if record["held_because"] and not has_room:
                raise PipoError(
                    "unavailable",
                    "too many proposals already wait for a human",
                    hint="have one applied or rejected first, with `pipo proposals`",
                )
            await book.save(record, plan=findings.plan)
            if findings.may_reveal:
                return await book.shown(record)
            plan = await parts.threads.run(Plan.from_json, findings.plan)
            try:
                record = await self._dry_run(record, plan)
                if record["state"] in OPEN and not record["held_because"]:
                    record, _ = await self._apply(record, plan, by=args.by)
            except PipoError as error:
                return await self._left_unapplied(record, error, may_wait=has_room)
            return await book.shown(record)

    async def apply_proposal(self, args: ApplyProposal, progress: Progress) -> Value:
        _require_human(args, "apply")
        async with self._in_turn():
            record, applied = await self._book.open_one(args.id), None
            plan = await self._book.plan_of(args.id)
            if record["base_version"] == self._parts.versions.in_force.version:
                record = await self._dry_run(record, plan)
            if record["state"] in OPEN:
                record, applied = await self._apply(record, plan, by=args.by)
            return applied or await self._book.shown(record)

    async def reject_proposal(self, args: RejectProposal, progress: Progress) -> Value:
        _require_human(args, "reject")
        async with self._in_turn():
            record = await self._book.open_one(args.id)
            return await self._reject(record | {"decided_by": args.by}, args.reason)

    async def _with_source(self, args: Propose) -> Propose:
        if args.version is None:
            return args
        plan = await self._applying.stored_plan(args.version)
        return attrs.evolve(args, source=plan.source, version=None)

    def _examine(self, args: Propose, in_force: Plan, version: int) -> Findings:
        parts, mask = self._parts, self._parts.versions.in_force.mask
        base = in_force if args.base_version == version else parts.journal.plan(args.base_version)
        assert args.source is not None
        question = Question(
            source=args.source,
            by_agent=args.by_kind == "agent",
            base=(base or in_force).to_json(),
            base_version=args.base_version,
            in_force=in_force.to_json(),
            version_in_force=version,
            shown_source=mask(args.source),
            shown_base=mask((base or in_force).source),
        )
        return examine_in_child(question, parts.setting.home)

    async def _dry_run(self, record: Record, plan: Plan) -> Record:
        if not record["verify"] or record["state"] == "verified":
            return record
        from pipo_runner.dry_run.verifying import verify_in_child

        parts, home = self._parts, self._parts.setting.home
        verifying = partial(
            verify_in_child,
            home.journal_of(plan.name),
            plan,
            base_version=record["base_version"],
            last=int(record["verify"].split()[-1]),
            env=variables_of(plan, parts.setting),
            mask=parts.services.masker.mask,
        )
        report = await parts.threads.run(verifying, abandon=True)
        record = record | {"state": "verified", "verification": report}
        if report["diverged"]:
            why = f"{report['diverged']} of {report['replayed']} packets diverged in the dry run"
            record = rejected(record, why, now=parts.now())
        await self._book.save(record)
        return record

    async def _apply(self, record: Record, plan: Plan, *, by: str) -> tuple[Record, Value]:
        parts = self._parts
        with self._applying.alone():
            graph = parts.versions.in_force
            if graph.version != record["base_version"]:
                problem = stale(record["base_version"], graph.version)
                record = rejected(record, [problem], now=parts.now())
                await self._book.save(record)
                return record, None
            record = record | {
                "state": "applied",
                "applied_version": graph.version + 1,
                "decided_by": by,
                "decided_at": parts.now(),
            }
            author, reason = graph.mask(record["author"]), graph.mask(record["reason"])
            change = Change(
                relocated(plan, file=graph.plan.file),
                Authorship(author, reason, record["author_kind"], record["id"]),
                is_the_file=False,
                beside=await self._book.entries(record),
            )
            applied = await self._applying.change(change, may_restart=False)
        with suppress(PipoError):  # this one is applied, whatever becomes of the others
            await self._book.reject_stale()
        return record, applied | {"proposal": record["id"]}

    async def _reject(self, record: Record, why: str | list[Problem]) -> Record:
        record = rejected(record, why, now=self._parts.now())
        await self._book.save(record)
        return await self._book.shown(record)

    async def _left_unapplied(self, record: Record, error: PipoError, *, may_wait: bool) -> Value:
        await self._book.open_one(record["id"])  # the error may have come after its commit
        failure = {"apply_error": described(error, self._parts.versions.in_force.mask)}
        why = f"it could not be applied: {clipped(error.message, 500)}"
        if not may_wait:
            return await self._reject(record, why) | failure
        record = record | {"held_because": [*record["held_because"], why]}
        await self._book.save(record, is_news=False)
        return await self._book.shown(record) | failure

    @asynccontextmanager
    async def _in_turn(self, *, may_be_refused: bool = False) -> AsyncIterator[None]:
        if may_be_refused and self._turn.statistics().tasks_waiting >= _MOST_WAITING:
            hint = "try again once they are decided"
            raise PipoError("unavailable", "other proposals are being examined", hint=hint)
        async with self._turn:
            self._parts.steering.require_running()
            yield


def _require_human(args: ApplyProposal, deed: str) -> None:
    if args.by_kind != "human":
        hint = f"ask a human to {deed} it, with `pipo proposals`"
        raise OperationError("forbidden", f"an agent cannot {deed} a held proposal", hint=hint)
