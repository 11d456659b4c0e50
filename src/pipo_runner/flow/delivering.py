"""The end of a unit's way: the output's rules, the write, and the check until its deadline."""

from pipo_connectors.outputs import Never, Question, Written
from pipo_lang.errors import PipoError
from pipo_lang.values import duration_text, iso_time
from pipo_runner.flow.describing import broken_rule
from pipo_runner.flow.failures import fail
from pipo_runner.flow.graph import Graph
from pipo_runner.flow.moves import Transition, Wait
from pipo_runner.flow.policy import Failure
from pipo_runner.flow.units import BATCH, OUTPUT, VERIFY

__all__ = ["after_check", "after_write", "ask", "prepare_write"]

_RECHECK_MS = 250
_USUAL_HINT = "see that delivered.with describes what the output writes"
_HINTS = {
    "external": "see that the receiver runs `pipo ack`, or raise delivered.within",
    "downstream": "get the receiver's packet delivered first, and then replay this one",
}


def prepare_write(graph: Graph, move: Transition) -> None:
    unit, output = move.unit, graph.output
    # The clock stands at the unit's arrival here, so a write that is repeated after a
    # crash or a failure is the same write.
    unit.key = None
    scope = graph.scope(unit, "output", unit.step_at, unit.attempts + 1)
    if unit.cursor == OUTPUT and not unit.attempts:
        if failure := broken_rule(output.rules, scope, "output.invalid"):
            fail(graph, move, failure, output.on_invalid)
            return
        if output.is_batched:
            unit.cursor = BATCH
            move.events.append(("output.batched", BATCH, None, None))
    try:
        settings = output.settings(scope)
        move.next = write = output.prepare(settings, unit.data, unit.id)
    except PipoError as error:
        fail(graph, move, Failure.of("output.failed", error), output.on_error)
    else:
        write.settings, write.meta = settings, scope["meta"] if output.takes_meta else None
        unit.key, unit.target, unit.claim = write.key, write.target, write.claim
        # Under another key or target, the record that it meets may be another packet's.
        if (was := unit.earlier) and was.key == write.key and was.target in (None, write.target):
            write.earlier, write.is_rerun = Written(was.result, was.receipt), was.is_rerun


def after_write(graph: Graph, move: Transition, written: Written) -> None:
    unit = move.unit
    move.events.append(("output.written", OUTPUT, None, move.at - unit.step_at))
    unit.written, unit.earlier = written, None
    unit.hops += 1
    unit.reach(VERIFY, move.at)
    ask(graph, move)


def ask(graph: Graph, move: Transition) -> None:
    unit, check = move.unit, graph.output.check
    if check is None:
        return (
            _await_ack(graph, move) if graph.output.awaits_ack else after_check(graph, move, None)
        )
    if unit.wake_at > move.at:
        move.next = Wait(unit.wake_at)
        return None
    assert unit.written
    assert unit.key is not None
    assert unit.target is not None
    scope = graph.scope(unit, "delivered", unit.step_at)
    scope["result"] = unit.written.result
    try:
        move.next = Question(
            check(scope), unit.packet_id, unit.key, unit.target, unit.written.receipt
        )
    except PipoError as error:
        fail(graph, move, Failure.of("delivery.unverified", error), graph.output.on_fail)


def after_check(graph: Graph, move: Transition, why_not: str | None) -> None:
    unit, within = move.unit, graph.output.within_ms
    deadline = unit.step_at + within
    if why_not is None:
        unit.become("delivered")
        move.events.append(("packet.delivered", VERIFY, None, None))
    elif move.at < deadline and not isinstance(why_not, Never):
        unit.attempts += 1
        unit.wake_at = min(move.at + _RECHECK_MS, deadline)
        move.next = Wait(unit.wake_at)
    else:
        when = "" if isinstance(why_not, Never) else f" within {duration_text(within)}"
        failure = Failure(
            "delivery.unverified",
            f"written, but not verified{when}: {why_not}",
            hint=_HINTS.get(graph.pipeline.delivered.check, _USUAL_HINT),
            types=["unverified"],
        )
        fail(graph, move, failure, graph.output.on_fail)


def _await_ack(graph: Graph, move: Transition) -> None:
    unit = move.unit
    if unit.is_acked:
        return after_check(graph, move, None)
    if not unit.wake_at:
        unit.wake_at = deadline = unit.step_at + graph.output.within_ms
        detail = {"deadline": deadline, "since": iso_time(move.at), "until": iso_time(deadline)}
        move.events.append(("delivery.awaiting_ack", VERIFY, detail, None))
    elif move.at >= unit.wake_at:
        return after_check(graph, move, "no ack arrived")
    move.next = Wait(unit.wake_at, for_ack=True)
    return None
