"""Answer the builder's operations. Files are touched in threads, and parsed in child processes."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import PurePath

import attrs
import trio

from pipo_engine.approvals.ledger import Ledger
from pipo_engine.approvals.records import is_same_file
from pipo_engine.authoring.checker import require_room
from pipo_engine.builder import storage
from pipo_engine.builder.bounds import Bounds
from pipo_engine.builder.encodings import as_saved, as_shown
from pipo_engine.builder.jobs import Job
from pipo_engine.builder.lanes import Lane
from pipo_engine.builder.listing import Listing
from pipo_engine.builder.trials import run_trial
from pipo_engine.engine import Engine
from pipo_engine.operations import builder as takes
from pipo_engine.operations.lifecycle import Info
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_lang.wording import quoted
from pipo_runner.dry_run.fixtures import Fixture, fixture_from
from pipo_runner.operations.handling import OperationError

__all__ = ["Workshop"]

_SCHEMAS = (".json",)
_MADE_BY_FIXES = (*_SCHEMAS, ".js", ".mjs", ".ts", ".mts", ".py")


class Workshop:
    """Each public method answers the operation `builder_<its name>`."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._ledger, self._run = engine, engine.part(Ledger), engine.threads.run
        # Two, so that a check never waits for a walk, a bundle or a function.
        self._quick, self._slow = Lane(engine.nursery), Lane(engine.nursery)
        self._listing = Listing(self._slow, engine.nursery)
        self._writing = trio.Lock()
        self._trials = trio.CapacityLimiter(max(1, (os.cpu_count() or 1) // 2))

    async def catalog(self, args: object) -> Value:
        return await self._quick.ask(self._job("catalog:describe"))

    async def agents(self, args: takes.Refresh) -> Value:
        from pipo_engine.builder.readiness import Agents

        return await self._engine.part(Agents).readiness(refresh=bool(args.refresh))

    async def files(self, args: takes.Refresh) -> Value:
        return await self._listing.files(self._bounds, refresh=bool(args.refresh))

    async def open(self, args: takes.Open) -> Value:
        file = await self._admitted(args.file or await self._file_of(args.pipeline or ""))
        if (content := await self._run(storage.read, file)) is None:
            raise PipoError("not_found", f"there is no file {file}", hint="open another one")
        draft = await self._quick.ask(self._job("drafts:examine", file=file, source=content))
        return {
            **draft,
            **await self._quick.ask(self._job("companions:fixtures_beside", file=file)),
            "source": await self._run(as_shown, content),
            "hash": storage.hash_of(content),
            "writable": await self._run(os.access, file, os.W_OK),
            "running": await self._running(file),
            "approval": await self._approval(file),
        }

    async def disk(self, args: takes.OneFile) -> Value:
        content = await self._run(storage.read, file := await self._admitted(args.file))
        return {"file": file, "hash": None if content is None else storage.hash_of(content)}

    async def check(self, args: takes.Check) -> Value:
        job = self._job(
            "drafts:revise",
            file=args.file and await self._admitted(args.file),
            source=args.base if args.source is None else args.source,
            value=args.pipeline,
            rename=args.rename and (args.rename.from_, args.rename.to),
            fix=args.fix,
        )
        is_droppable = not (args.rename or args.fix)
        draft = await self._quick.ask(job, draft=args.draft if is_droppable else None)
        created = []
        if missing := draft.pop("creates"):
            file = await self._admitted(draft["file"])
            async with self._writing:
                created = await self._run(self._create, file, missing)
            again = self._job("drafts:examine", file=file, source=draft["source"])
            draft |= await self._quick.ask(again)
        return draft | {"created": created}

    async def save(self, args: takes.Save) -> Value:
        file = await self._admitted(args.file)
        # First, so that no error is ever the answer to a save that has happened.
        draft = await self._quick.ask(self._job("drafts:examine", file=file, source=args.source))
        saved = await self._write(file, file, partial(as_saved, args.source), args)
        self._listing.drop()
        return {"file": file, **saved, "diagnostics": draft["diagnostics"]}

    async def schema(self, args: takes.ReadSchema) -> Value:
        file = await self._admitted(args.file)
        real = await self._run(self._bounds.beside, file, args.path, _SCHEMAS)
        found = {"file": file, "path": args.path}
        if (content := await self._run(storage.read, real)) is None:
            return found | {"exists": False, "hash": None, "schema": None, "problem": None}
        read = await self._quick.ask(self._job("companions:schema_in", content=content))
        return {**found, "exists": True, "hash": storage.hash_of(content), **read}

    async def save_schema(self, args: takes.WriteSchema) -> Value:
        file = await self._admitted(args.file)
        real = await self._run(self._bounds.beside, file, args.path, _SCHEMAS)
        old = await self._run(storage.read, real)
        job = self._job("companions:schema_text", schema=args.schema, old=old)
        text = (await self._quick.ask(job))["text"]
        content_for = partial(as_saved, as_shown(old or b"") if text is None else text)
        return {"file": file, "path": args.path, **await self._write(file, real, content_for, args)}

    async def samples(self, args: takes.Sample) -> Value:
        job = self._job(
            "sampling:samples_of",
            file=args.file and await self._admitted(args.file),
            source=args.source,
            given=args.fixture and _fixture(args.fixture, {}),
            stubs=args.stubs,
        )
        return await self._slow.ask(job, draft=args.draft)

    async def test(self, args: takes.Trial) -> Value:
        fixtures = [_fixture(each, args.stubs) for each in args.fixtures]
        file = args.file and await self._admitted(args.file)
        require_room(self._trials.statistics().tasks_waiting)
        prepared = await self._slow.ask(self._job("plans:prepare", file=file, source=args.source))
        if not prepared["plan"]:
            hint, found = "fix them, and test it again", prepared["diagnostics"]
            raise OperationError("invalid_pipeline", "it has errors", hint=hint, diagnostics=found)
        records = (await self._ledger.all()).values()
        trial = partial(run_trial, prepared, fixtures, records, self._engine.home)
        return await trio.to_thread.run_sync(trial, limiter=self._trials, abandon_on_cancel=True)

    @property
    def _bounds(self) -> Bounds:
        return Bounds(self._engine.workspace, self._engine.home)

    def _job(self, function: str, **arguments: object) -> Job:
        return Job(function, self._bounds, arguments)

    async def _admitted(self, file: str) -> str:
        bounds = self._bounds
        if not await self._run(bounds.admits, file):
            known = [each["file"] for each in await self._pipelines() if each["file"]]
            known += [each.file for each in (await self._ledger.all()).values()]
            if not await self._run(bounds.admits, file, known):
                message = f"{file} leads outside the workspace, and is no known pipeline's file"
                hint = f"keep it in {bounds.workspace}, or choose another workspace in the settings"
                raise PipoError("forbidden", message, hint=hint)
        return str(PurePath(file))

    async def _pipelines(self) -> list[Info]:
        supervisor = self._engine.supervisor
        return [supervisor.info(each) for each in await supervisor.all()]

    async def _file_of(self, name: str) -> str:
        if file := await self._ledger.file_of(name):
            return file
        if record := await self._ledger.in_force(name):
            return record.file
        message = f"the engine knows no file of a pipeline {quoted(name)}"
        raise PipoError("not_found", message, hint="open it by its file")

    async def _running(self, file: str) -> Value:
        pipelines = await self._pipelines()
        own = await self._run(
            lambda: [each for each in pipelines if is_same_file(each["file"] or "", file)]
        )
        if not own:
            return None
        info = min(own, key=lambda each: each["state"] == "stopped")
        name, version, source = info["name"], info["version"], None
        with suppress(PipoError):  # it may have no journal yet
            ask = partial(self._engine.supervisor.ask, name)
            version = (await ask("policy")).result["version"]
            source = (await ask("version", {"version": version})).result["definition"]
        return {"name": name, "state": info["state"], "version": version, "version_source": source}

    async def _approval(self, file: str) -> Value:
        if not (record := await self._run(self._ledger.records.of_file, file)):
            return None
        standing = await self._ledger.standing_of(record)
        return {"name": record.name, "by": record.by, "state": standing.effective}

    async def _write(
        self,
        file: str,
        path: str,
        content_for: Callable[[bytes], bytes],
        args: takes.Save | takes.WriteSchema,
    ) -> Value:
        def write() -> storage.Stored:
            self._bounds.require_folder_for(os.path.realpath(path))
            return storage.write(path, content_for, expect=args.expect, overwrite=args.overwrite)

        record = await self._run(self._ledger.records.of_file, file)
        async with self._ledger.turn(record.name) if record else trio.Lock(), self._writing:
            stored = await self._run(write)
        return {"created": stored.is_new, "hash": storage.hash_of(stored.content)}

    def _create(self, file: str, texts: Mapping[str, str]) -> list[str]:
        places = {name: self._bounds.beside(file, name, _MADE_BY_FIXES) for name in texts}
        missing = [name for name, real in places.items() if not os.path.lexists(real)]
        for name in missing:
            self._bounds.require_folder_for(places[name])
            storage.write(
                places[name], partial(as_saved, texts[name]), expect=None, overwrite=False
            )
        return missing


def _fixture(given: takes.Fixture, stubs: Mapping[str, Value]) -> Fixture:
    fields = attrs.asdict(given, recurse=False)
    return fixture_from(given.name, fields, stubs, origin=f"the fixture {quoted(given.name)}")
