"""Accept or reject what an input hands over, and give it its lane and its dedupe key."""

import hashlib

from pipo_lang.errors import ExpressionError
from pipo_lang.expressions.closures import Compiled
from pipo_lang.values import UNDEFINED, Value, is_truthy, write_json
from pipo_runner.flow.describing import broken_rule, stored_error
from pipo_runner.flow.graph import Entry, Graph
from pipo_runner.flow.moves import Transition
from pipo_runner.flow.policy import Failure

__all__ = ["admit", "digest_of"]


def admit(graph: Graph, move: Transition) -> bool:
    """True if the unit was accepted. It then stands at its input."""
    unit = move.unit
    entry = graph.inputs[unit.input]
    unit.cursor = unit.input
    try:
        if entry.filter and not is_truthy(_value(graph, move, entry.filter)):
            unit.become("filtered")  # with no events, so that it is never journaled
            return False
        failure = _fault(graph, move, entry)
    except ExpressionError as error:
        failure = Failure("input.invalid", f"the filter failed: {error.message}", rule="filter")
    move.payloads.append((0, unit.data))
    if failure:
        unit.error = stored_error(graph, unit, failure, entry.on_invalid.message, move.at)
        unit.become("rejected")
        move.events.append(("packet.rejected", unit.input, {"rule": unit.error["rule"]}, None))
        if entry.on_invalid.then == "agent":
            detail = {"reason": "rejected", "error": unit.error, "waiting": False}
            move.events.append(("packet.escalated", unit.input, detail, None))
        return False
    unit.become("accepted")
    move.events.append(("packet.accepted", unit.input, None, None))
    unit.step_at = move.at
    return True


def digest_of(value: Value) -> str:
    """Small, and with no packet data left in it."""
    return hashlib.blake2b(write_json(value).encode(), digest_size=16).hexdigest()


def _fault(graph: Graph, move: Transition, entry: Entry) -> Failure | None:
    unit = move.unit
    if entry.schema and (mismatch := entry.schema(unit.data)):
        return Failure("input.schema", mismatch, rule="schema")
    if entry.rules:
        scope = graph.scope(unit, unit.input, move.at)
        if failure := broken_rule(entry.rules, scope, "input.invalid"):
            return failure
    rule = "order_by"
    try:
        if graph.order_by:
            # Were two lanes to collide, their packets would only take turns.
            unit.lane = int(digest_of(_value(graph, move, graph.order_by))[:12], 16) + 1
        rule = "dedupe"
        if entry.dedupe and (key := _value(graph, move, entry.dedupe[0])) is not None:
            unit.dedupe_key = digest_of([unit.input, key])
    except ExpressionError as error:
        return Failure("input.invalid", f"{rule} failed: {error.message}", rule=rule)
    return None


def _value(graph: Graph, move: Transition, expression: Compiled) -> Value:
    value = expression(graph.scope(move.unit, move.unit.input, move.at))
    return None if value is UNDEFINED else value
