"""A unit's way through the nodes: running, routing, looping and fanning out.

The functions that return a bool say whether the unit is at a step that it can take at once.
"""

from contextlib import suppress

import attrs

from pipo_connectors.capabilities.spend import DAY_CAP, OverBudget
from pipo_connectors.failures import StepError
from pipo_connectors.manifest import Note
from pipo_lang.errors import PipoError
from pipo_lang.values import JsonError, Value, is_truthy, read_json, write_json
from pipo_runner.flow.delivering import prepare_write
from pipo_runner.flow.describing import masked
from pipo_runner.flow.failures import fail
from pipo_runner.flow.families import fan_out
from pipo_runner.flow.gathering.merging import ask_to_join, is_result_here, require_whole
from pipo_runner.flow.gathering.terms import Terms
from pipo_runner.flow.graph import Graph
from pipo_runner.flow.into import put_into, require_object
from pipo_runner.flow.moves import Call, Claim, Event, Permit, Returned, Transition, Wait
from pipo_runner.flow.nodes import Choice, Effect, Node, Readers, Split, Tap, Transform
from pipo_runner.flow.policy import Failure, Policy
from pipo_runner.flow.splitting import elements_of, split
from pipo_runner.flow.units import BATCH, OUTPUT, Unit

__all__ = ["after_call", "skip", "skip_repeat", "take_result", "walk"]

_MOST_BYTES = 64 << 20
_HOPS_A_LOOK = 8


def walk(
    graph: Graph, move: Transition, *, is_cleared: bool = False, is_permitted: bool = False
) -> None:
    """At its first node it may have met the condition already, and then also got a permit."""
    unit = move.unit
    while unit.cursor not in (OUTPUT, BATCH):
        node = graph.nodes[unit.cursor]
        try:
            if node.condition and not (is_cleared or is_permitted):
                goes_on = _consider(graph, move, node)
            elif node.needs_permit and not (is_permitted or is_result_here(unit)):
                goes_on = _await_permit(move)
            else:
                goes_on = _enter(graph, move, node)
        except PipoError as error:
            goes_on = _failed(graph, move, node, error)
        if not goes_on:
            return
        is_cleared = is_permitted = False
    prepare_write(graph, move)


def after_call(graph: Graph, move: Transition, outcome: Returned | PipoError) -> None:
    node = graph.nodes[move.unit.cursor]
    move.unit.target = None
    if isinstance(outcome, Returned):
        assert isinstance(node.work, Effect)
        if node.condition and _confirm_key(move, node):
            return
        take_result(graph, move, move.unit.data if node.work.kind == "tap" else outcome.value)
    elif isinstance(outcome, OverBudget):
        if outcome.code == DAY_CAP:  # the pipeline is paused, and no attempt was made
            move.next = Wait(move.at)
        else:
            fail(graph, move, Failure.of(outcome.code, outcome), Policy())
    elif _failed(graph, move, node, outcome):
        walk(graph, move)


def take_result(graph: Graph, move: Transition, data: Value) -> None:
    """Go on with this as the node's result."""
    node = graph.nodes[move.unit.cursor]
    try:
        if node.mismatch and (mismatch := node.mismatch(data)):
            hint = "say in the prompt what the schema asks for, and set on_error.retry"
            raise PipoError("schema", f"the answer does not fit its schema: {mismatch}", hint=hint)
        data = put_into(move.unit.data, node.into, data)
        goes_on = _leave(graph, move, node, data, node.readers)
    except PipoError as error:
        goes_on = _failed(graph, move, node, error)
    if goes_on:
        walk(graph, move)


def skip(graph: Graph, move: Transition) -> None:
    """Go on past a tap that has failed."""
    if _skip(graph, move, graph.nodes[move.unit.cursor]):
        walk(graph, move)


def skip_repeat(graph: Graph, move: Transition, first: str) -> None:
    """Go on past a tap whose key another unit holds."""
    node = graph.nodes[move.unit.cursor]
    try:
        goes_on = _pass_over(graph, move, node, {"why": "dedupe", "first": first})
    except PipoError as error:
        goes_on = _failed(graph, move, node, error)
    if goes_on:
        walk(graph, move)


def _consider(graph: Graph, move: Transition, node: Node) -> bool:
    """A tap's condition comes before its rate, and is asked again before each retry."""
    unit, condition = move.unit, node.condition
    assert condition
    unit.held_key = None
    scope = graph.scope(unit, unit.cursor, move.at, unit.attempts + 1)
    if not condition.applies(scope):
        return _pass_over(graph, move, node, {"why": "when"})
    if claim := condition.claim(scope):
        move.next = claim
        return False
    return _await_permit(move) if node.needs_permit else _enter(graph, move, node)


def _await_permit(move: Transition) -> bool:
    move.next = Permit()
    return False


def _pass_over(graph: Graph, move: Transition, node: Node, why: Value) -> bool:
    skipped: Event = ("node.skipped", move.unit.cursor, why, None)
    if node.loop and _must_loop(graph, move, node, move.unit.data):
        return _loop(graph, move, node, skipped)
    move.events.append(skipped)
    move.unit.hops += 1
    return _hand_on(graph, move, node.readers)


def _confirm_key(move: Transition, node: Node) -> bool:
    """A tap has succeeded. True if the unit holds a key, and so stops for that to be noted."""
    key, move.unit.held_key = move.unit.held_key, None
    if key and node.condition:
        move.next = Claim(key, node.condition.for_ms, has_succeeded=True)
        return True
    return False


def _hand_on(graph: Graph, move: Transition, readers: Readers, chosen: Value = None) -> bool:
    if graph.sides:
        source = f"{move.unit.cursor}.{chosen['branch']}" if chosen else move.unit.cursor
        move.unit.side = source if source in graph.sides else ""
    if len(readers) > 1:
        fan_out(move, readers)
        return False
    move.unit.reach(readers[0], move.at)
    return True


def _enter(graph: Graph, move: Transition, node: Node) -> bool:
    unit, work = move.unit, node.work
    scope = graph.scope(unit, unit.cursor, move.at, unit.attempts + 1)
    if node.into:
        require_object(unit.data, node.into)
    if isinstance(work, Transform):
        result = work.apply(work.settings(scope), unit.data)
        return _leave(graph, move, node, put_into(unit.data, node.into, result), node.readers)
    if isinstance(work, Tap):
        note = work.note(work.settings(scope), unit.data)
        type = note.type if note.type == "log" else graph.mask(note.type)
        move.events.append((type, unit.cursor, _shown_note(graph, note), None))
        if node.condition and _confirm_key(move, node):
            return False
        return _leave(graph, move, node, unit.data, node.readers)
    if isinstance(work, Choice):
        for branch, test, readers in work.branches:
            if is_truthy(test(scope)):
                chosen = None if branch is None else {"branch": branch}
                return _leave(graph, move, node, unit.data, readers, chosen)
        return _filter(move, None)
    if isinstance(work, Split):
        if not (elements := elements_of(work, scope)):
            return _filter(move, None)
        split(graph, move, node, elements)
        return False
    if isinstance(work, Terms):
        if is_result_here(unit):
            require_whole(unit, work)
            return _leave(graph, move, node, unit.data, node.readers)
        move.next = ask_to_join(move, work, scope)
        return False
    move.next = _call(graph, unit, work, work.settings(scope) if work.settings else None)
    return False


def _call(graph: Graph, unit: Unit, work: Effect, settings: Value) -> Call:
    meta, write = graph.meta(unit, unit.cursor, unit.attempts + 1), None
    if work.prepare:
        write = work.prepare(settings, unit.data, unit.call_key)
        write.settings, write.meta, unit.target = settings, meta, write.target
    return Call(work.kind, work.action, settings, meta, write)


def _shown_note(graph: Graph, note: Note) -> Value:
    if note.type == "log":  # its level is Pipo's own word, even if it is also a secret's
        return {**note.detail, "message": graph.mask(note.detail["message"])}
    return masked(graph, note.detail)


def _leave(
    graph: Graph, move: Transition, node: Node, data: Value, readers: Readers, detail: Value = None
) -> bool:
    """The node gave `data`. If its loop's test raises, nothing has changed yet."""
    unit = move.unit
    must_loop = node.loop is not None and _must_loop(graph, move, node, data)
    if data is not unit.data:
        if must_loop or unit.hops % _HOPS_A_LOOK == _HOPS_A_LOOK - 1:
            _require_bounded(data)
        unit.data = data
        move.payloads.append((len(move.events), data))
    done = (
        "node.looped" if must_loop else "node.done",
        unit.cursor,
        detail,
        move.at - unit.step_at,
    )
    if must_loop:
        return _loop(graph, move, node, done)
    if not readers:
        return _filter(move, detail)
    move.events.append(done)
    unit.hops += 1
    return _hand_on(graph, move, readers, detail if isinstance(node.work, Choice) else None)


def _require_bounded(data: Value) -> None:
    """Data that grows with each step would in the end be more than the journal can write."""
    try:
        if len(text := write_json(data)) > _MOST_BYTES:
            raise JsonError("it is larger than 64 MiB", hint="")
        read_json(text)
    except JsonError as error:
        hint = "keep only what later steps need; in a loop, lower loop.max"
        raise StepError(
            "encode", f"the data has outgrown a packet: {error.message}", hint=hint
        ) from None


def _failed(graph: Graph, move: Transition, node: Node, error: PipoError) -> bool:
    failure = Failure.of("node.failed", error)
    policy = node.on_error
    if node.into and not isinstance(move.unit.data, dict):  # a rule's data has nowhere to go
        policy = attrs.evolve(policy, takes_data=False)
    return fail(graph, move, failure, policy) and _skip(graph, move, node)


def _skip(graph: Graph, move: Transition, node: Node) -> bool:
    # Its loop still counts, if that can be tested.
    with suppress(PipoError):
        if node.loop and _must_loop(graph, move, node, move.unit.data):
            return _loop(graph, move, node, None)
    move.unit.hops += 1
    return _hand_on(graph, move, node.readers)


def _must_loop(graph: Graph, move: Transition, node: Node, data: Value) -> bool:
    assert node.loop
    scope = graph.scope(move.unit, move.unit.cursor, move.at)
    scope["data"] = data
    return not is_truthy(node.loop.until(scope))


def _loop(graph: Graph, move: Transition, node: Node, looped: Event | None) -> bool:
    unit, loop = move.unit, node.loop
    assert loop
    if unit.iteration >= loop.max:
        unit.attempts = 0
        failure = Failure(
            "loop.max",
            f"loop.until was still false after {loop.max} returns to {loop.back_to}",
            hint="raise loop.max, or see why the condition is never met",
        )
        return fail(graph, move, failure, loop.on_max)
    if looped:
        move.events.append(looped)
    unit.hops += 1
    unit.iteration += 1
    unit.reach(loop.back_to, move.at)
    # One pass at a time, so that a long loop of pure steps cannot hold up its driver.
    move.next = Wait(move.at)
    return False


def _filter(move: Transition, detail: Value) -> bool:
    unit = move.unit
    unit.become("filtered")
    move.events.append(("packet.filtered", unit.cursor, detail, move.at - unit.step_at))
    return False
