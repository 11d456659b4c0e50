"""Save an agent's pipeline: refuse what it may not replace, check it in memory, then write it."""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path

import attrs
import trio

from pipo_engine.approvals.describing import approval_of, summary_of
from pipo_engine.approvals.ledger import Ledger
from pipo_engine.approvals.records import AUTO_APPROVE, Record, is_same_file
from pipo_engine.approvals.standing import Standing, digests_of, hash_of
from pipo_engine.authoring.bench import Bench
from pipo_engine.authoring.paths import files_to_write
from pipo_engine.authoring.placing import place, require_room_for, staged
from pipo_engine.authoring.subjects import Subject
from pipo_engine.authoring.workspace import folder_for, require_harmless_place
from pipo_engine.engine import Engine
from pipo_engine.operations.authoring import Create, Created
from pipo_lang.errors import PipoError
from pipo_lang.values import Value, iso_time
from pipo_lang.wording import quoted
from pipo_runner.compiler.disks import Snapshot
from pipo_runner.live.waiting import now_ms
from pipo_runner.operations.handling import OperationError

__all__ = ["Creator"]

_MOST_UNAPPROVED = 20  # of one agent
_MOST_IN_ALL = 200  # of one agent, which matters under auto-approve


class Creator:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._ledger = engine.part(Ledger)
        self._writing = trio.Lock()  # or writes side by side would all pass the count

    async def create(self, args: Create) -> Created:
        name, engine = args.pipeline, self._engine
        files = files_to_write(name, args.source, args.files)
        await self._replaced(args)  # at once, since a restart holds the turn while it drains
        async with self._ledger.turn(name):
            old = await self._replaced(args)
            is_chosen = engine.workspace_from != "default"
            folder = old.folder if old else folder_for(name, engine.workspace, is_chosen=is_chosen)
            record = self._record(args, files, folder, old)
            diagnostics = await self._checked(args, record, files)
            async with self._writing:
                await engine.threads.run(self._write, record, files, old)
            engine.log.info(f"{name}: written by {args.by} ({record.hash[:12]}), in {folder}")
        approval = approval_of(Standing(record, files, record.hash), None)
        return {
            "name": name,
            "file": record.file,
            "folder": folder,
            "files": record.files,
            "diagnostics": diagnostics,
            "approval": summary_of(approval),
        }

    async def _replaced(self, args: Create) -> Record | None:
        name, ledger = args.pipeline, self._ledger
        old, another = (await ledger.all()).get(name), "choose another name"
        if old and old.by != args.by:
            raise PipoError("forbidden", f"another agent wrote {name}", hint=another)
        if not (pipeline := await ledger.pipeline(name)):
            return old
        file = await ledger.file_of(name)
        if not (old and file and is_same_file(file, old.file)):
            raise PipoError("conflict", f"there is a pipeline {name} already", hint=another)
        if not pipeline.is_at_rest or pipeline.wish.is_wanted:
            hint = "change it with propose_change, or call stop_pipeline first"
            raise PipoError("invalid_state", f"{name} has not been stopped", hint=hint)
        return old

    def _record(
        self, args: Create, files: Mapping[str, bytes], folder: str, old: Record | None
    ) -> Record:
        now = iso_time(now_ms())
        record = Record(
            name=args.pipeline,
            file=os.path.join(folder, f"{args.pipeline}.pipo"),
            files=list(files),
            by=args.by,
            reason=args.reason and self._engine.masker.mask(args.reason),
            hash=hash_of(files, files),
            state="pending",
            requested_at=now,
            digests=digests_of(files),
            folder_id=old.folder_id if old else secrets.token_hex(16),
        )
        if self._engine.config.engine.mcp.auto_approve:
            return attrs.evolve(record, state="approved", decided_at=now, decided_by=AUTO_APPROVE)
        # A journal shows a start that was not the engine's, such as a `pipo run`.
        has_run = self._engine.home.has_pipeline(args.pipeline)
        was_seen = bool(old and (old.state != "pending" or old.replaces_decided or has_run))
        return attrs.evolve(record, replaces_decided=was_seen)

    async def _checked(self, args: Create, record: Record, files: Mapping[str, bytes]) -> Value:
        source = files[os.path.basename(record.file)].decode()
        subject = Subject(file=record.file, source=source, disk=Snapshot(record.folder, files))
        answer = await self._engine.part(Bench).check(subject)
        diagnostics = answer["diagnostics"]
        if any(each["severity"] == "error" for each in diagnostics):
            message, hint = "it has errors, so nothing was written", "fix them, and send it again"
            raise OperationError("invalid_pipeline", message, hint=hint, diagnostics=diagnostics)
        if answer["name"] != args.pipeline:
            message = f"the source's name is {quoted(answer['name'])}, not {quoted(args.pipeline)}"
            raise PipoError("bad_request", message, hint="make `pipeline` and `name:` the same")
        return diagnostics

    def _write(self, record: Record, files: Mapping[str, bytes], old: Record | None) -> None:
        records, folder = self._ledger.records, Path(record.folder)
        _require_few(record, records.read())
        require_harmless_place(record.folder, files, self._engine.home)
        # The record goes first: files without one would pass for a human's.
        digests = record.digests | (old.digests if old else {})
        begun = attrs.evolve(record, files=sorted(digests), digests=digests, is_whole=False)
        try:
            require_room_for(files, folder, old)
            with staged(files, record) as staging:
                records.put(begun)
                place(files, staging, folder, old)
        except OSError as error:
            message = f"cannot write {folder}: {error.strerror}"
            hint = "ask a human to check engine.workspace, its permissions and its free space"
            raise PipoError("config", message, hint=hint) from None
        records.put(record)


def _require_few(record: Record, records: Mapping[str, Record]) -> None:
    others = [r for r in records.values() if r.by == record.by and r.name != record.name]
    waiting = sum(each.state != "approved" for each in others)
    if record.state == "pending" and waiting >= _MOST_UNAPPROVED:
        message = f"{waiting} pipelines of {record.by} are pending or rejected"
        hint = "rewrite one of them, or ask a human to approve some or delete their folders"
        raise PipoError("conflict", message, hint=hint)
    if len(others) >= _MOST_IN_ALL:
        message = f"{record.by} has written {len(others)} pipelines"
        hint = "rewrite one of them, or ask a human to delete the folders and journals of some"
        raise PipoError("conflict", message, hint=hint)
