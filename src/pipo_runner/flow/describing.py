"""Put a failure into values: `error` for rules and messages, and the error stored on a packet."""

from pipo_lang.errors import ExpressionError
from pipo_lang.expressions.closures import Compiled, Scope
from pipo_lang.values import Value, as_text, duration_text, is_truthy
from pipo_runner.flow.graph import Graph, Requirement
from pipo_runner.flow.policy import Failure
from pipo_runner.flow.units import Unit, step_name

__all__ = ["broken_rule", "error_scope", "masked", "shown", "stored_error"]

_LONGEST_MESSAGE = 4000


def broken_rule(rules: list[Requirement], scope: Scope, code: str) -> Failure | None:
    for text, test in rules:
        try:
            if not is_truthy(test(scope)):
                return Failure(code, f"the rule failed: {text}", rule=text)
        except ExpressionError as error:
            return Failure(code, f"the rule failed: {text} ({error.message})", rule=text)
    return None


def error_scope(graph: Graph, unit: Unit, failure: Failure, attempts: int, now: int) -> Scope:
    step = step_name(unit.cursor)
    error: dict[str, Value] = {
        "code": failure.code,
        "message": graph.mask(failure.message),
        "node": step,
        "rule": failure.rule,
        "type": next(iter(failure.types), None),
        "types": list(failure.types),
        "status": failure.status,
        "retry_after": failure.retry_after,
        "permanent": failure.permanent,
    }
    if attempts:
        error |= {"attempts": attempts, "elapsed": duration_text(now - unit.step_at)}
    return {
        **graph.scope(unit, step, now),
        "meta": graph.meta(unit, step, max(attempts, 1)),
        "error": error,
        "result": unit.written.result if unit.written else None,
    }


def stored_error(
    graph: Graph, unit: Unit, failure: Failure, message: Compiled | None, now: int
) -> dict[str, Value]:
    """In the words of the policy's `message`, if it has one."""
    text = failure.message
    if message:
        try:
            scope = error_scope(graph, unit, failure, unit.attempts, now)
            text = as_text(message(scope)).strip() or text
        except ExpressionError as problem:
            text += f" (the policy's message failed: {problem.message})"
    notes = {"rule": failure.rule, "where": failure.where, "hint": failure.hint}
    known = {
        "attempts": unit.attempts,
        "type": next(iter(failure.types), None),
        "status": failure.status,
        **{name: graph.mask(note) for name, note in notes.items() if note},
    }
    return {
        "code": failure.code,
        "message": shown(graph, text),
        "node": step_name(unit.cursor),
        **{name: value for name, value in known.items() if value},
    }


def shown(graph: Graph, message: str) -> str:
    # Mask first: half a secret would no longer be recognised.
    text = graph.mask(message)
    return text if len(text) <= _LONGEST_MESSAGE else text[: _LONGEST_MESSAGE - 1] + "…"


def masked(graph: Graph, value: Value) -> Value:
    if isinstance(value, dict):
        return {key: masked(graph, member) for key, member in value.items()}
    if isinstance(value, list):
        return [masked(graph, member) for member in value]
    return graph.mask(value) if isinstance(value, str) else value
