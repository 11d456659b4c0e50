"""Accept or reject what an input hands over, and give it its lane."""

import hashlib

from pipo_lang.errors import ExpressionError
from pipo_lang.values import UNDEFINED, write_json
from pipo_runner.flow.describing import broken_rule, stored_error
from pipo_runner.flow.graph import Graph
from pipo_runner.flow.moves import Transition
from pipo_runner.flow.policy import Failure

__all__ = ["admit"]


def admit(graph: Graph, move: Transition) -> bool:
    """True if the unit was accepted. It then stands at its input."""
    unit = move.unit
    entry = graph.inputs[unit.input]
    unit.cursor = unit.input
    move.payloads.append((0, unit.data))
    if entry.schema and (mismatch := entry.schema(unit.data)):
        failure: Failure | None = Failure("input.schema", mismatch, rule="schema")
    else:
        failure = broken_rule(entry.rules, graph.scope(unit, unit.input, move.at), "input.invalid")
    if graph.order_by and not failure:
        failure = _assign_lane(graph, move)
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


def _assign_lane(graph: Graph, move: Transition) -> Failure | None:
    assert graph.order_by
    unit = move.unit
    scope = graph.scope(unit, unit.input, move.at) | {"meta": graph.meta(unit, unit.input)}
    try:
        value = graph.order_by(scope)
    except ExpressionError as error:
        return Failure("input.invalid", f"order_by failed: {error.message}", rule="order_by")
    # A hash is small, and leaves no packet data behind. Were two to collide, their packets
    # would only take turns.
    text = write_json(None if value is UNDEFINED else value)
    unit.lane = int.from_bytes(hashlib.blake2b(text.encode(), digest_size=6).digest()) + 1
    return None
