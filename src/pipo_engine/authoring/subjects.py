"""Decide which files an agent's check or test may see, and whether its Python may run."""

import os

import attrs

from pipo_engine.approvals.ledger import Ledger
from pipo_engine.approvals.records import AUTO_APPROVE
from pipo_engine.engine import Engine
from pipo_lang.errors import PipoError
from pipo_lang.wording import quoted
from pipo_runner.compiler.disks import Confined, Disk, Snapshot

__all__ = ["Subject", "subject_of"]


@attrs.frozen(kw_only=True)
class Subject:
    file: str
    source: str | None  # in place of the file's
    disk: Disk
    is_a_humans: bool = False  # no agent wrote any of it, so only its fixtures are confined
    is_trusted: bool = False


async def subject_of(engine: Engine, name: str | None, source: str | None) -> Subject:
    if name is None:
        return Subject(file="/draft/draft.pipo", source=source, disk=Snapshot("/draft", {}))
    ledger = engine.part(Ledger)
    if record := await ledger.in_force(name):
        standing = await ledger.standing_of(record)
        is_approved = standing.effective == "approved" and record.decided_by != AUTO_APPROVE
        is_trusted = is_approved and source is None
        return Subject(
            file=record.file, source=source, disk=standing.snapshot, is_trusted=is_trusted
        )
    if not (file := await ledger.file_of(name)):
        hint = "leave `pipeline` out to work on a source alone"
        raise PipoError("not_found", f"there is no pipeline {quoted(name)}", hint=hint)
    named = [] if source is None else await _named_by_version_in_force(engine, name)
    disk = await engine.threads.run(
        lambda: Confined(os.path.dirname(file), home=engine.home, also=named)
    )
    is_its_own = source is None
    return Subject(
        file=file, source=source, disk=disk, is_a_humans=is_its_own, is_trusted=is_its_own
    )


async def _named_by_version_in_force(engine: Engine, name: str) -> list[str]:
    if not engine.home.has_pipeline(name):
        return []
    version = (await engine.supervisor.ask(name, "policy")).result["version"]
    answer = await engine.supervisor.ask(name, "version", {"version": version})
    return list(answer.result["files"])
