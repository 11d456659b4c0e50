"""Drive the flow for one packet: outside calls get ready answers, and nothing is written.

Time stands still, so retries do not wait and every run of a fixture gives the same report.
"""

from collections.abc import Awaitable, Callable, Mapping
from typing import Protocol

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
from pipo_runner.flow.units import Unit, step_name
from pipo_runner.plan import Plan

__all__ = ["Answers", "CallFunction", "DryRun", "dry_graph", "takers_of_stubs", "unit_of"]

# (name, data, meta, and for a rule function the error) -> what came of it
CallFunction = Callable[[str, Value, Value, Value], Awaitable[Returned | PipoError]]

NOW = 1_767_225_600_000  # 2026-01-01T00:00:00Z
MOST_STEPS = 10_000


class Answers(Protocol):
    """What stands in for the work that does not run. Either may raise `NoStub`."""

    def answer(self, unit: Unit, call: Call) -> Returned | PipoError: ...

    def ruling(self, unit: Unit, consult: Consult) -> Returned | PipoError: ...


def dry_graph(plan: Plan, *, version: int = 1, env: Mapping[str, str] | None = None) -> Graph:
    secrets = dict.fromkeys(plan.definition.get("secrets", ()), "***")
    return Graph(plan, version=version, env=env or {}, secrets=secrets, mask=str, dry=True)


def unit_of(fixture: Fixture, graph: Graph, input: str, now: int) -> Unit:
    trigger = graph.inputs[input].via if fixture.trigger is None else fixture.trigger
    received_at = now if fixture.received_at is None else fixture.received_at
    unit = Unit(0, fixture.name, 1, input, trigger, fixture.source, received_at, fixture.data)
    unit.meta = dict(fixture.added)
    if graph.is_record(unit):
        topics = graph.pipeline.named_inputs[input].with_.get("topics") or ["test"]
        unit.meta = {
            "topic": topics[0],
            "partition": 0,
            "offset": 0,
            "record_key": None,
        } | unit.meta
    return unit


class DryRun:
    def __init__(
        self, graph: Graph, call_function: CallFunction | None, *, traced_at: int | None = None
    ) -> None:
        """Without `call_function`, functions too get ready answers.

        With `traced_at`, that is the time, and each unit's report has its `steps`.
        """
        self._traced_at = traced_at
        self.graph = graph
        self._call_function = call_function
        self._stubbed = takers_of_stubs(graph, functions_run=call_function is not None)

    async def run(self, fixture: Fixture) -> Report:
        graph, report = self.graph, Report(fixture.name)
        input = fixture.input or next(iter(graph.inputs))
        if error := self._fault_in(fixture, input):
            report.error = error
            return report
        now = self._traced_at or NOW
        unit = unit_of(fixture, graph, input, now)
        if graph.inputs[input].via != "http":
            return await self.walk(unit, Stubs(fixture.stubs), report, now)
        request = PretendRequest(graph, unit, now)
        if not request.shake_hands(report):
            request.answer(await self.walk(unit, Stubs(fixture.stubs), report, now))
        return report

    async def walk(self, unit: Unit, answers: Answers, report: Report, now: int) -> Report:
        """Take a packet that has just arrived, and its copies, as far as they get."""
        graph = self.graph
        first = advance(graph, unit, ARRIVED, now)
        if unit.state == "rejected":
            assert unit.error
            report.error = packet_error(unit.error)
            return report

        steps = 0
        report.units.append(self._report_on(unit))
        if not first.events:
            report.units[0].causes.append(f"{unit.input}: its filter drops this record")
        for each in report.units:  # copies join the list as they are made
            move = first if each.unit is unit else advance(graph, each.unit, RESUMED, now)
            while True:
                entered = len(each.path)
                each.note(move)
                steps += len(each.path) - entered + (each.unit.wake_at > 0)  # a retry is a step
                for born in move.born:
                    if born.kind == "copy":
                        report.units.append(self._report_on(born))
                    else:
                        each.dead_letter = self._shown_letter(born, now)
                if steps > MOST_STEPS and move.next is not None:
                    return _cut_short(report, each)
                try:
                    if (outcome := await self._perform(move, answers, report, each)) is None:
                        break
                except NoStub as error:
                    each.path.append(step := step_name(each.unit.cursor))
                    each.could_not_run(fault(step, error))
                    break
                move = advance(graph, each.unit, outcome, now)
        return report

    async def _perform(
        self, move: Transition, answers: Answers, report: Report, each: UnitReport
    ) -> Outcome | None:
        """Give None once the unit has come to rest."""
        unit, effect = move.unit, move.next
        if isinstance(effect, Wait):
            unit.wake_at = 0
            return RESUMED
        if isinstance(effect, Permit):
            return PERMITTED
        if isinstance(effect, Consult):
            if not self._call_function:
                return Ruled(effect, answers.ruling(unit, effect))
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
        if effect.settings is None and self._call_function:
            name = effect.action.removeprefix("fn.")
            return await self._call_function(name, unit.data, effect.meta, None)
        answer = answers.answer(unit, effect)
        attempt = {"kind": effect.kind, "attempt": unit.attempts + 1, "with": effect.settings}
        report.calls.append(made | attempt)
        return answer

    def _report_on(self, unit: Unit) -> UnitReport:
        return UnitReport(unit, steps=[] if self._traced_at else None)

    def _shown_letter(self, letter: Unit, now: int) -> dict[str, Value]:
        sink, move = self.graph.pipeline.dead_letter, advance(self.graph, letter, RESUMED, now)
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


def takers_of_stubs(graph: Graph, *, functions_run: bool) -> list[str]:
    # Stubs for Python stay valid once it may run, so that the same fixtures serve before and after.
    functions_too = not functions_run or (graph.pipeline.fn or "").endswith(".py")
    takers = [
        name
        for name, node in graph.nodes.items()
        if isinstance(work := node.work, Effect) and work.kind != "tap"
        if functions_too or work.settings is not None
    ]
    if functions_too and graph.pipeline.fn:
        from pipo_lang.checking.hooks import functions_of

        takers += [name for path, name in functions_of(graph.pipeline) if path[-1] == "use"]
    return takers


def _cut_short(report: Report, current: UnitReport) -> Report:
    error = PipoError(
        "too_many_steps",
        f"the fixture took more than {MOST_STEPS:,} steps",
        hint="look for a loop or a retry that does not end",
    )
    del report.units[next(n for n, each in enumerate(report.units) if each is current) + 1 :]
    current.could_not_run(fault(current.unit.cursor, error))
    return report
