"""A letter's way to the `dead_letter:` sink. It is tried until it is written."""

import math

import attrs

from pipo_lang.errors import PipoError
from pipo_runner.flow.failures import fail
from pipo_runner.flow.graph import Graph
from pipo_runner.flow.moves import Transition
from pipo_runner.flow.policy import Failure, Policy, Retries
from pipo_runner.flow.units import DEAD_LETTER

__all__ = ["after_letter", "letter_failed", "prepare_letter"]

_UNTIL_WRITTEN = Policy(retries=Retries(most=math.inf, multiplier=2, max_delay=30_000))


def prepare_letter(graph: Graph, move: Transition) -> None:
    unit, sink = move.unit, graph.sink
    if sink is None:
        unit.become("filtered")
        move.events.append(("dead_letter.abandoned", DEAD_LETTER, {"version": graph.version}, None))
        return
    unit.key = key = unit.id.replace(f":{DEAD_LETTER}", "")
    scope = graph.scope(unit, "dead_letter", unit.step_at, unit.attempts + 1)
    try:
        settings = sink.settings(scope)
        move.next = write = sink.prepare(settings, unit.data, key)
    except PipoError as error:
        letter_failed(graph, move, error)
    else:
        write.settings, write.meta, write.is_letter = settings, scope["meta"], True
        write.original = unit.original
        unit.target, unit.claim = write.target, write.claim and f"{DEAD_LETTER} {write.claim}"


def after_letter(move: Transition) -> None:
    move.unit.become("delivered")
    move.events.append(("dead_letter.written", DEAD_LETTER, None, None))


def letter_failed(graph: Graph, move: Transition, error: PipoError) -> None:
    # Even a permanent error may go away, since a letter always runs on the version in force.
    failure = attrs.evolve(Failure.of("output.failed", error), permanent=False)
    fail(graph, move, failure, _UNTIL_WRITTEN)
