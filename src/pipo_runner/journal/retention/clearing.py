"""Take a packet's data out of the journal, and leave the story of what happened to it.

Any text goes unless it is known not to come from the packet, since a message may quote data.
"""

from collections.abc import Callable, Sequence

from pipo_lang.values import Value, write_stored_json
from pipo_runner.journal.hiding import parsed
from pipo_runner.journal.retention.statements import Session
from pipo_runner.journal.vocabulary import NAMES, is_own_event

__all__ = ["clear", "repack_behind", "rewrite", "without_text"]

_CLEARED = "[cleared]"
_KEPT = NAMES | {"author", "by", "reason", "rule", "ttl", "type", "where"}
_ROWS_AT_ONCE = 2000
_REPACK_LAG = 1000  # in events; more than three pages hold


def clear(session: Session, numbers: Sequence[int], pipeline_steps: Sequence[int]) -> None:
    packets = write_stored_json(numbers)
    session.run("empty_steps", packets)
    session.run("note_detailed", packets, write_stored_json(pipeline_steps))
    after = 0
    while rows := session.ask("details", (after, _ROWS_AT_ONCE)):
        rewrite(session, "set_details", rows, _events_without_data)
        after = max(rows)[0]
    session.run("forget_detailed")
    rewrite(session, "set_errors", session.ask("errors", (packets,)), without_text)
    session.run("clear_units", packets)
    session.run("clear_dry_run_messages", packets)


def repack_behind(session: Session, numbers: Sequence[int]) -> None:
    """Before these packets are cleared, free the space of those that were cleared earlier.

    SQLite merges pages when a row is deleted but not when it shrinks, so the steps are taken
    out and put back. That keeps well behind the data that has yet to expire: moving its rows
    could leave copies of them.
    """
    packets = write_stored_json(numbers)
    if first := session.ask("first_with_payloads", (packets,)):
        for query in ("take_emptied", "forget_emptied"):
            session.run(query, first - _REPACK_LAG)
        for query in ("drop_taken", "put_back", "forget_taken"):
            session.run(query)
        session.run("note_emptied", packets)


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
