"""Drive the flow for one fixture: functions run, outside calls are stubbed, nothing is written.

Time stands still, so retries do not wait and every run gives the same report.
"""

from collections.abc import Awaitable, Callable

from pipo_connectors.catalog import CATALOG
from pipo_connectors.outputs import Write, Written
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.dry_run.fixtures import Fixture
from pipo_runner.dry_run.report import Report, UnitReport, fault, packet_error, shown_write
from pipo_runner.dry_run.requests import PretendRequest
from pipo_runner.dry_run.stubs import NoStub, Stubs
from pipo_runner.flow.advance import advance
from pipo_runner.flow.graph import Graph
from pipo_runner.flow.moves import (
    ARRIVED,
    PERMITTED,
    RESUMED,
    Call,
    Consult,
    Outcome,
    Permit,
    Returned,
    Ruled,
    Transition,
    Wait,
)
from pipo_runner.flow.nodes import Effect
from pipo_runner.flow.units import Unit
from pipo_runner.plan import Plan

__all__ = ["CallFunction", "DryRun"]

# (name, data, meta, and for a rule function the error) -> what came of it
CallFunction = Callable[[str, Value, Value, Value], Awaitable[Returned | PipoError]]

NOW = 1_767_225_600_000  # 2026-01-01T00:00:00Z
MOST_STEPS = 10_000


class DryRun:
    def __init__(self, plan: Plan, call_function: CallFunction) -> None:
        secrets = dict.fromkeys(plan.definition.get("secrets", ()), "***")
        self.graph = Graph(plan, version=1, env={}, secrets=secrets, mask=str, dry=True)
        self._call_function = call_function
        self._stubbed = [name for name, node in self.graph.nodes.items() if _takes_stub(node.work)]

    async def run(self, fixture: Fixture) -> Report:
        graph, report = self.graph, Report(fixture.name)
        input = fixture.input or next(iter(graph.inputs))
        if error := self._fault_in(fixture, input):
            report.error = error
            return report
        trigger = graph.inputs[input].via if fixture.trigger is None else fixture.trigger
        received_at = NOW if fixture.received_at is None else fixture.received_at
        unit = Unit(0, fixture.name, 1, input, trigger, fixture.source, received_at, fixture.data)
        unit.meta = dict(fixture.added)
        if graph.inputs[input].via != "http":
            return await self._walk(unit, Stubs(fixture.stubs), report)
        request = PretendRequest(graph, unit, NOW)
        if not request.shake_hands(report):
            request.answer(await self._walk(unit, Stubs(fixture.stubs), report))
        return report

    async def _walk(self, unit: Unit, stubs: Stubs, report: Report) -> Report:
        graph = self.graph
        first = advance(graph, unit, ARRIVED, NOW)
        if unit.state == "rejected":
            assert unit.error
            report.error = packet_error(unit.error)
            return report

        steps = 0
        report.units.append(UnitReport(unit))
        if not first.events:
            report.units[0].causes.append(f"{unit.input}: its filter drops this record")
        for each in report.units:  # copies join the list as they are made
            move = first if each.unit is unit else advance(graph, each.unit, RESUMED, NOW)
            while True:
                entered = len(each.path)
                each.note(move)
                steps += len(each.path) - entered + (each.unit.wake_at > 0)  # a retry is a step
                for born in move.born:
                    if born.kind == "copy":
                        report.units.append(UnitReport(born))
                    else:
                        each.dead_letter = self._shown_letter(born)
                if steps > MOST_STEPS and move.next is not None:
                    return _cut_short(report, each)
                if (outcome := await self._perform(move, stubs, report, each)) is None:
                    break
                move = advance(graph, each.unit, outcome, NOW)
        return report

    async def _perform(
        self, move: Transition, stubs: Stubs, report: Report, each: UnitReport
    ) -> Outcome | None:
        """Give None once the unit has come to rest."""
        unit, effect = move.unit, move.next
        if isinstance(effect, Wait):
            unit.wake_at = 0
            return RESUMED
        if isinstance(effect, Permit):
            return PERMITTED
        if isinstance(effect, Consult):
            asked = effect.function, unit.data, effect.meta, effect.error
            return Ruled(effect, await self._call_function(*asked))
        if isinstance(effect, Write):
            each.write = shown_write(effect, to=self.graph.pipeline.output.to)
            return Written(None)
        if not isinstance(effect, Call):
            return None
        made = {"unit": unit.id, "node": unit.cursor}
        if effect.kind == "tap":
            if refusal := _refusal_of(effect, unit.data):
                return refusal
            written = self.graph.plan.definition["nodes"][unit.cursor]
            is_shown = "with" in written and effect.settings is not None
            shown = {"with": effect.settings} if is_shown else {}
            report.taps.append({**made, "tap": effect.action, **shown})
            return Returned(None)
        if effect.settings is None:
            name = effect.action.removeprefix("fn.")
            return await self._call_function(name, unit.data, effect.meta, None)
        try:
            answer = stubs.answer(unit.cursor)
        except NoStub as error:
            each.path.append(unit.cursor)
            each.could_not_run(fault(unit.cursor, error))
            return None
        attempt = {"kind": effect.kind, "attempt": unit.attempts + 1, "with": effect.settings}
        report.calls.append(made | attempt)
        return answer

    def _shown_letter(self, letter: Unit) -> dict[str, Value]:
        sink, move = self.graph.pipeline.dead_letter, advance(self.graph, letter, RESUMED, NOW)
        assert sink
        if isinstance(move.next, Write):
            return shown_write(move.next, to=sink.to)
        return {"to": sink.to, "error": move.events[-1][2]["error"]}

    def _fault_in(self, fixture: Fixture, input: str) -> dict[str, Value] | None:
        if input not in self.graph.inputs:
            hint = f"the inputs are {', '.join(self.graph.inputs)}"
            return fault(
                "input", PipoError("fixture.input", f"no input is named '{input}'", hint=hint)
            )
        for node in fixture.stubs:
            if node not in self._stubbed:
                takers = ", ".join(self._stubbed) or "this pipeline has none"
                hint = f"stubs are for agents and for http and exec transforms ({takers})"
                return fault(node, PipoError("stub.unknown", f"'{node}' takes no stub", hint=hint))
        return None


def _refusal_of(tap: Call, data: Value) -> PipoError | None:
    """A tap that only adds to the trail is pure, so it fails here as it would live."""
    manifest = CATALOG.taps.get(tap.action)
    if manifest and manifest.note:
        try:
            manifest.note(tap.settings or {}, data)
        except PipoError as error:
            return error
    return None


def _takes_stub(work: object) -> bool:
    return isinstance(work, Effect) and work.kind != "tap" and work.settings is not None


def _cut_short(report: Report, current: UnitReport) -> Report:
    error = PipoError(
        "too_many_steps",
        f"the fixture took more than {MOST_STEPS:,} steps",
        hint="look for a loop or a retry that does not end",
    )
    del report.units[next(n for n, each in enumerate(report.units) if each is current) + 1 :]
    current.could_not_run(fault(current.unit.cursor, error))
    return report
