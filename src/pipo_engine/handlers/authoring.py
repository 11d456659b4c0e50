"""Check, test, save and start for an agent. Its token and the policy are the caller's to check."""

from collections.abc import Awaitable, Callable
from functools import partial

import attrs

from pipo_engine.approvals.ledger import Ledger
from pipo_engine.approvals.starts import start_approved
from pipo_engine.authoring.bench import Bench
from pipo_engine.authoring.creating import Creator
from pipo_engine.authoring.subjects import subject_of
from pipo_engine.engine import Engine
from pipo_engine.operations import authoring as takes
from pipo_engine.operations.lifecycle import Named
from pipo_lang.values import Value
from pipo_runner.operations.handling import Handler, Progress

__all__ = ["handlers_for"]


def handlers_for(engine: Engine) -> dict[str, Handler]:
    handlers: dict[str, Callable[..., Awaitable[Value]]] = {
        "check_source": _check_source,
        "test_pipeline": _test_pipeline,
        "create_pipeline": _create_pipeline,
        "start_for_agent": _start_for_agent,
        "authorship": _authorship,
    }
    return {op: partial(handler, engine) for op, handler in handlers.items()}


async def _check_source(engine: Engine, args: takes.Check, progress: Progress) -> Value:
    subject = await subject_of(engine, args.pipeline, args.source)
    found = (await engine.part(Bench).check(subject))["diagnostics"]
    errors = sum(each["severity"] == "error" for each in found)
    counts = {"errors": errors, "warnings": len(found) - errors}
    return {"ok": not errors, **counts, "diagnostics": found}


async def _test_pipeline(engine: Engine, args: takes.Trial, progress: Progress) -> Value:
    subject = await subject_of(engine, args.pipeline, args.source)
    fixtures = [attrs.asdict(each, recurse=False) for each in args.fixtures or ()]
    return await engine.part(Bench).test(subject, fixtures, args.stubs)


async def _create_pipeline(engine: Engine, args: takes.Create, progress: Progress) -> Value:
    return await engine.part(Creator).create(args)


async def _start_for_agent(engine: Engine, args: takes.StartForAgent, progress: Progress) -> Value:
    ledger, supervisor = engine.part(Ledger), engine.supervisor
    async with ledger.turn(args.name):
        if record := await ledger.in_force(args.name):
            started = await start_approved(engine, await ledger.standing_of(record), ttl=args.ttl)
        else:
            last = await supervisor.one(args.name)
            options = supervisor.options_for(listen=None, detached=None, ttl=args.ttl, last=last)
            prepared = await supervisor.prepare_again(last, options)
            started = await supervisor.start(last, prepared, options)
    engine.log.info(f"{args.name}: started for the agent {args.by}")
    return started


async def _authorship(engine: Engine, args: Named, progress: Progress) -> Value:
    record = await engine.part(Ledger).in_force(args.name)
    holds = bool(record) and not engine.config.engine.mcp.auto_approve
    return {"by": record.by if record else None, "holds_proposals": holds}
