"""Put another version in force. Packets that are on their way keep theirs."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

import attrs

from pipo_lang.errors import PipoError
from pipo_lang.model.pipeline import Pipeline
from pipo_lang.model.structure import structure
from pipo_lang.values import Value
from pipo_runner.compiler.child import compile_in_child
from pipo_runner.flow.units import DEAD_LETTER
from pipo_runner.journal.statements import Authorship
from pipo_runner.live.changes import Change, needs_restart
from pipo_runner.live.operating.controls import on_older_versions
from pipo_runner.live.parts import Parts
from pipo_runner.live.versions import Resolved, relocated, resolve
from pipo_runner.operations.arguments import Apply, Rollback
from pipo_runner.operations.handling import OperationError, Progress
from pipo_runner.plan import Plan

__all__ = ["Applying"]


@attrs.define(eq=False)
class Applying:
    _parts: Parts
    _is_busy: bool = False

    async def apply(self, args: Apply, progress: Progress) -> Value:
        parts = self._parts
        with self.alone():
            in_force = parts.versions.in_force
            file = args.file or in_force.plan.file
            compiling = partial(compile_in_child, file, home=parts.setting.home, source=args.source)
            diagnostics, plan = await parts.threads.run(compiling, abandon=True)
            if plan is None:
                raise OperationError(
                    "invalid_pipeline",
                    "the new version has errors",
                    hint="fix them, and apply it again",
                    diagnostics=[attrs.asdict(each) for each in diagnostics],
                )
            by = Authorship(args.by, in_force.mask(args.reason or "applied"))
            return await self.change(Change(plan, by, is_the_file=bool(args.file)), args.restart)

    async def rollback(self, args: Rollback, progress: Progress) -> Value:
        """The version comes back as it was stored, with its functions and schemas."""
        parts = self._parts
        with self.alone():
            plan = await self.stored_plan(args.version)
            plan = relocated(plan, file=parts.versions.in_force.plan.file)
            by = Authorship(args.by, f"rollback to v{args.version}")
            warnings = await parts.threads.run(lambda: [*_changed_files(plan, args.version)])
            applied = await self.change(Change(plan, by, is_the_file=False), args.restart)
        return applied | ({"warnings": warnings} if warnings else {})

    async def stored_plan(self, version: int) -> Plan:
        parts = self._parts
        if not (plan := await parts.threads.run(parts.journal.plan, version)):
            hint = f"`pipo history {parts.versions.in_force.plan.name}` lists them"
            raise PipoError("not_found", f"there is no version {version}", hint=hint)
        return plan

    async def change(self, change: Change, may_restart: bool) -> dict[str, Value]:
        """Only inside `alone`."""
        parts, plan = self._parts, change.plan
        old = parts.versions.in_force
        if plan.name != old.plan.name:
            message = f"that file describes {plan.name}, and this is {old.plan.name}"
            raise PipoError("invalid_state", message, hint="a pipeline keeps its name")
        restarting = [*needs_restart(old.pipeline, structure(plan.definition, Pipeline))]
        if restarting and not may_restart:
            message = f"a change to {', '.join(restarting)} needs a restart"
            raise PipoError("invalid_state", message, hint="use `pipo apply`, which restarts it")
        resolved = await parts.threads.run(resolve, plan, parts.setting, abandon=True)
        version, renewed = change.version_after(old.version, old.plan.hash), False
        parts.steering.require_running()
        if restarting:
            parts.steering.drain_and_restart(change)
        else:
            renewed = await self._renew_secrets(resolved)
            await self._put_in_force(change, version, resolved)
        return {
            "version": version,
            "previous": old.version,
            "changed": version != old.version,
            "secrets_changed": renewed,
            "pending_older": parts.admission.pending
            if restarting
            else await on_older_versions(parts),
            "restarting": restarting,
        }

    async def _put_in_force(self, change: Change, number: int, resolved: Resolved) -> None:
        parts, latest = self._parts, self._parts.versions.in_force.version
        rows, statements = change.records(number, latest, parts.now())
        if number == latest:
            await parts.commits.request(statements=statements).committed()
            return
        version = await parts.prepare(number, resolved)
        inputs = await parts.prepare_inputs(version.graph)
        try:
            await parts.hosts.start(version.graph)
            async with parts.exclusively():
                await parts.commits.request(rows=rows, statements=statements).committed()
                parts.versions.install(version)
                parts.versions.in_force = version.graph
                parts.sources.install(inputs)
        except PipoError:
            parts.hosts.stop(number)
            raise
        parts.scheduler.version_in_force = number
        for older in parts.versions:  # their letters now go to this version's sink
            parts.scheduler.dispatch.open_guard(older, DEAD_LETTER)
        parts.attempts.wake()
        parts.steering.changed.ring()
        parts.log.info(f"version {number} is in force ({change.by.reason})")

    async def _renew_secrets(self, fresh: Resolved) -> bool:
        """For every version that is running, or a new token would not reach the waiting packets."""
        parts, renewed = self._parts, False
        for number, version in list(parts.versions.items()):
            graph, resolved = version.graph, fresh._replace(plan=version.graph.plan)
            if (graph.pipeline.secrets, graph.plan.file) != _source_of_secrets(fresh.plan):
                resolved = fresh._replace(secrets=dict(graph.secrets))
                with suppress(PipoError):  # it then goes on with those that it has
                    resolved = await parts.threads.run(
                        resolve, graph.plan, parts.setting, abandon=True
                    )
            if resolved.secrets == graph.secrets:
                continue
            replacement = await parts.prepare(number, resolved._replace(env=graph.env))
            is_in_force, renewed = graph is parts.versions.in_force, True
            inputs = await parts.prepare_inputs(replacement.graph) if is_in_force else None
            async with parts.exclusively():
                if number in parts.versions:
                    parts.versions.install(replacement)
                if inputs:
                    parts.versions.in_force = replacement.graph
                    parts.sources.install(inputs)
                parts.scheduler.forget_ready()  # their settings are rendered with the old values
        if renewed:
            parts.log.info("secrets have changed, and the new values are in use")
            parts.commits.add_event("pipeline.secrets_changed")
        return renewed

    @contextmanager
    def alone(self) -> Iterator[None]:
        self._parts.steering.require_running()
        if self._is_busy:
            raise PipoError("invalid_state", "another version is being applied", hint="try again")
        self._is_busy = True
        try:
            yield
        finally:
            self._is_busy = False


def _source_of_secrets(plan: Plan) -> tuple[Value, str]:
    return plan.definition.get("secrets", {}), plan.file


def _changed_files(plan: Plan, version: int) -> Iterator[Value]:
    for name, recorded in {os.path.normpath(n): digest for n, digest in plan.files.items()}.items():
        current = None
        with suppress(OSError), open(os.path.join(os.path.dirname(plan.file), name), "rb") as file:
            current = hashlib.file_digest(file, "sha256").hexdigest()
        if current != recorded:
            yield {
                "code": "file_changed",
                "file": name,
                "version": version,
                "recorded": recorded,
                "current": current,
                "message": f"{name} has changed since version {version}, whose own copy now runs",
                "hint": "restore that file too, or the next change will bring it in again",
            }
