"""Take a packet's data out of the journal, and leave the story of what happened to it.

Any text goes unless it is known not to come from the packet, since a message may quote data.
"""

from collections.abc import Callable, Sequence

from pipo_lang.values import Value, write_stored_json
from pipo_runner.history.showing import parsed
from pipo_runner.history.vocabulary import NAMES, is_own_event
from pipo_runner.journal.retention.statements import Session

__all__ = ["clear", "rewrite", "without_text"]

_CLEARED = "[cleared by retention]"
_KEPT = NAMES | {"author", "by", "reason", "rule", "ttl", "type", "where"}
_ROWS_AT_ONCE = 2000


def clear(session: Session, numbers: Sequence[int], pipeline_steps: Sequence[int]) -> None:
    packets = write_stored_json(numbers)
    session.run("take_steps", packets, write_stored_json(pipeline_steps))
    rows = session.ask("taken_details", (0, _ROWS_AT_ONCE))
    while rows:
        rewrite(session, "set_details", rows, _events_without_data)
        is_last = len(rows) < _ROWS_AT_ONCE
        rows = [] if is_last else session.ask("taken_details", (max(rows)[0], _ROWS_AT_ONCE))
    for query in ("drop_taken", "put_back", "forget_taken"):
        session.run(query)
    rewrite(session, "set_errors", session.ask("errors", (packets,)), without_text)
    session.run("clear_units", packets)


def rewrite(
    session: Session, query: str, rows: Sequence[Value], change: Callable[[Value], Value]
) -> bool:
    """`rows` are (key, stored JSON). Says whether any of them changed."""
    changed = [
        (key, new) for key, old in rows if (new := write_stored_json(change(parsed(old)))) != old
    ]
    if changed:
        session.run(query, write_stored_json(changed))
    return bool(changed)


def without_text(value: Value) -> Value:
    if isinstance(value, dict):
        return {
            key: item if key in _KEPT else without_text(item)
            for key, item in value.items()
            if key != "hint"
        }
    if isinstance(value, list):
        return [without_text(item) for item in value]
    return _CLEARED if isinstance(value, str) else value


def _events_without_data(events: Value) -> Value:
    return [
        (type, node, without_text(detail) if is_own_event(type) else None, ms)
        for type, node, detail, ms in events
    ]
