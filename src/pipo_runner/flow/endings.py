"""The ways in which a unit is given up on, whether by a policy or by an operator."""

from pipo_lang.values import Value
from pipo_runner.flow.graph import Graph
from pipo_runner.flow.moves import Hold, Transition
from pipo_runner.flow.units import BATCH, DEAD_LETTER, OUTPUT, VERIFY, Unit, step_name

__all__ = ["block", "dead_letter", "drop", "escalate", "post_letter"]


def dead_letter(graph: Graph, move: Transition, took: int | None) -> None:
    unit = move.unit
    unit.become("dead_lettered")
    move.events.append(("packet.dead_lettered", unit.cursor, unit.error, took))
    post_letter(graph, move)


def post_letter(graph: Graph, move: Transition) -> None:
    if graph.sink and move.unit.kind != "letter":
        move.born = [_letter(graph, move.unit, move.at)]


def block(move: Transition) -> None:
    unit = move.unit
    unit.become("blocked")
    move.events.append(("packet.blocked", unit.cursor, {"error": unit.error}, None))
    move.next = Hold("block")


def drop(move: Transition, took: int | None) -> None:
    unit = move.unit
    unit.become("filtered")
    move.events.append(("packet.dropped", unit.cursor, unit.error, took))


def escalate(move: Transition, detail: Value) -> None:
    unit = move.unit
    unit.become("escalated")
    move.events.append(("packet.escalated", unit.cursor, detail, None))
    if unit.cursor in (BATCH, VERIFY):
        unit.cursor = OUTPUT
    move.next = Hold("agent")


def _letter(graph: Graph, unit: Unit, now: int) -> Unit:
    # A packet that dies again after a replay is a new record for the sink.
    id = f"{unit.id}:{DEAD_LETTER}" + (f"#{unit.revivals}" if unit.revivals else "")
    meta = graph.meta(unit, step_name(unit.cursor), max(unit.attempts, 1))
    data = {"data": unit.data, "error": unit.error, "meta": meta}
    return Unit(
        *(0, id, unit.version, unit.input, unit.trigger, unit.source, unit.received_at, data),
        place=unit.place,
        state="writing",
        cursor=DEAD_LETTER,
        step_at=now,
        kind="letter",
        # Until it is sent its record may come again and succeed, and must then not be behind.
        lane=unit.lane if graph.is_record(unit) else 0,
        meta=unit.meta,
        branch=id.removeprefix(f"{unit.packet_id}:"),
    )
