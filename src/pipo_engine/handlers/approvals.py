"""Show what agents have written, and record a human's decision."""

import math
from collections.abc import Awaitable, Callable
from functools import partial

from pipo_engine.approvals.ledger import Ledger
from pipo_engine.approvals.reviewing import USUAL_BYTES, Reviews
from pipo_engine.approvals.starts import start_approved
from pipo_engine.engine import Engine
from pipo_engine.operations import approvals as takes
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.operations.handling import Handler, Progress

__all__ = ["handlers_for"]

_MOST_LISTED_BYTES = 4 << 20  # of files' text; the older ones go without


def handlers_for(engine: Engine) -> dict[str, Handler]:
    """Raises `PipoError` if approvals.json is damaged: agents' files would pass for a human's."""
    engine.part(Ledger).records.read()
    handlers: dict[str, Callable[..., Awaitable[Value]]] = {
        "approvals": _approvals,
        "approval": _approval,
        "approve": _approve,
        "reject": _reject,
    }
    return {op: partial(handler, engine) for op, handler in handlers.items()}


async def _approvals(engine: Engine, args: takes.ListApprovals, progress: Progress) -> Value:
    ledger, reviews = engine.part(Ledger), engine.part(Reviews)
    records = [each for each in (await ledger.all()).values() if args.author in (None, each.by)]
    listed, size = [], 0
    for record in sorted(records, key=lambda each: each.requested_at, reverse=True):
        standing = await ledger.standing_of(record)
        size += sum(map(len, standing.files.values()))
        if args.brief:
            listed.append(await reviews.brief(standing))
        else:
            most_bytes = USUAL_BYTES if size <= _MOST_LISTED_BYTES else 0
            listed.append(await reviews.full(standing, most_bytes=most_bytes))
    return {"auto_approve": engine.config.engine.mcp.auto_approve, "approvals": listed}


async def _approval(engine: Engine, args: takes.Show, progress: Progress) -> Value:
    standing = await engine.part(Ledger).standing(args.name)
    most_bytes = math.inf if args.whole else USUAL_BYTES
    return await engine.part(Reviews).full(standing, most_bytes=most_bytes)


async def _approve(engine: Engine, args: takes.Approve, progress: Progress) -> Value:
    ledger, reviews, started = engine.part(Ledger), engine.part(Reviews), None
    async with ledger.turn(args.name):
        standing = await ledger.standing(args.name)
        if standing.hash != args.hash:
            message = f"the files of {args.name} are not the ones that were shown"
            hint = f"read them again with `pipo approvals show {args.name}`"
            raise PipoError("conflict", message, hint=hint)
        await reviews.outline(standing)
        standing = await ledger.decide(standing, "approved", by=args.by)
        if args.start:
            try:
                started = await start_approved(engine, standing, ttl=None)
            except PipoError as error:
                error.message = f"{args.name} is approved, but was not started: {error.message}"
                raise
    return {"approval": await reviews.full(standing), "pipeline": started}


async def _reject(engine: Engine, args: takes.Reject, progress: Progress) -> Value:
    ledger = engine.part(Ledger)
    async with ledger.turn(args.name):
        standing = await ledger.standing(args.name)
        standing = await ledger.decide(standing, "rejected", by=args.by, note=args.reason)
    return {"approval": await engine.part(Reviews).full(standing)}
