"""Check and test for an agent, with a bound on how much of that goes on at once."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import attrs
import trio

from pipo_engine.authoring.checker import Checker, require_room
from pipo_engine.authoring.subjects import Subject
from pipo_engine.engine import Engine
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.compiler.child import compile_in_child
from pipo_runner.compiler.requests import Request
from pipo_runner.operations.handling import OperationError

__all__ = ["Bench"]

_ORDINARY_CHARACTERS = 32_000


class Bench:
    def __init__(self, engine: Engine) -> None:
        self._home = engine.home
        self._for_ordinary, self._for_large = Checker(engine.nursery), Checker(engine.nursery)
        self._tests = trio.CapacityLimiter(max(1, (os.cpu_count() or 1) // 2))

    async def check(self, subject: Subject) -> Value:
        is_large = len(subject.source or "") > _ORDINARY_CHARACTERS
        request = Request(subject.file, self._home, subject.source, subject.disk)
        return await (self._for_large if is_large else self._for_ordinary).check(request)

    async def test(
        self, subject: Subject, fixtures: Sequence[Value] | None, stubs: Mapping[str, Value]
    ) -> Value:
        require_room(self._tests.statistics().tasks_waiting)
        # The limiter stays taken until the job ends, so hanging up wins no further turn.
        return await trio.to_thread.run_sync(
            self._test, subject, fixtures, stubs, limiter=self._tests, abandon_on_cancel=True
        )

    def _test(
        self, subject: Subject, given: Sequence[Value] | None, stubs: Mapping[str, Value]
    ) -> Value:
        from pipo_runner.dry_run.fixtures import fixture_from, read_fixtures
        from pipo_runner.dry_run.trying import try_in_child

        fixtures = [
            fixture_from(each["name"], each, stubs, origin=f"the fixture {each['name']}")
            for each in given or ()
        ]
        confined_to = None if subject.is_a_humans else subject.disk
        found, plan = compile_in_child(
            subject.file, home=self._home, source=subject.source, confined_to=confined_to
        )
        if not plan:
            diagnostics = [attrs.asdict(each) for each in found]
            hint = "fix them, and test it again"
            raise OperationError(
                "invalid_pipeline", "it has errors", hint=hint, diagnostics=diagnostics
            )
        if not fixtures:
            folder = os.path.join(os.path.dirname(subject.file), "fixtures")
            if not subject.disk.is_folder(folder):
                hint = 'pass fixtures, such as [{"name": "sample", "data": {}}]'
                raise PipoError("bad_request", "there are no fixtures to run", hint=hint)
            saved = read_fixtures(Path(folder), subject.disk)
            fixtures = [attrs.evolve(each, stubs={**each.stubs, **stubs}) for each in saved]
        return try_in_child(plan, fixtures, is_trusted=subject.is_trusted)
