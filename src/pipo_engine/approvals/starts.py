"""Start what an agent wrote: only the bytes that were approved, or that a human now approves."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pipo_engine.approvals.describing import approval_of, summary_of
from pipo_engine.approvals.ledger import Ledger
from pipo_engine.approvals.standing import Standing
from pipo_engine.engine import Engine
from pipo_engine.operations.lifecycle import Started
from pipo_lang.errors import PipoError
from pipo_runner.compiler.disks import Snapshot
from pipo_runner.operations.handling import OperationError

__all__ = ["human_start", "start_approved"]


async def start_approved(engine: Engine, standing: Standing, *, ttl: str | None) -> Started:
    """Call it in the pipeline's turn."""
    record, ledger = standing.record, engine.part(Ledger)
    last = await ledger.pipeline(record.name)
    if (state := standing.effective) != "approved":
        summary = summary_of(approval_of(standing, last))
        fault = "was rejected" if state == "rejected" else "waits for a human's approval"
        message, hint = f"{record.name} {fault}", summary["hint"]
        raise OperationError(f"approval_{state}", message, hint=hint, approval=summary)
    if not await ledger.in_force(record.name):
        message = f"the name {record.name} now belongs to a pipeline from another file"
        raise PipoError("conflict", message, hint="have the agent write it under another name")
    options = engine.supervisor.options_for(listen=None, detached=None, ttl=ttl, last=last)
    return await engine.supervisor.start_file(
        record.file, options, name=record.name, snapshot=standing.snapshot
    )


@asynccontextmanager
async def human_start(engine: Engine, file: str) -> AsyncIterator[tuple[str, Snapshot | None]]:
    """Around any start of `file` that a human asks for. If an agent wrote it, success approves it.

    It gives the path to start, and the only files to compile unless they are a human's work.
    """
    ledger = engine.part(Ledger)
    record = await engine.threads.run(ledger.records.of_file, file) if file else None
    if not record:
        yield file, None
        return
    async with ledger.turn(record.name):
        standing = await ledger.standing(record.name)
        _require_no_surprise(standing)
        yield record.file, standing.snapshot_for_a_human
        if standing.effective != "approved" and standing.has_source:
            await ledger.decide(standing, "approved", by="human start")


def _require_no_surprise(standing: Standing) -> None:
    record = standing.record
    if not record.is_whole:
        message = f"{record.by} did not finish writing {record.name}"
        raise PipoError("invalid_state", message, hint="have the agent write it again")
    if record.replaces_decided:
        message = f"{record.by} has rewritten {record.name}, and nobody has approved the new files"
        hint = f"`pipo approvals approve {record.name} --start` shows them, and asks"
        raise PipoError("approval_pending", message, hint=hint)
