"""What a reader of events is given: events, and a notice wherever some are missing."""

import attrs

from pipo_engine.operations.events import Event, Gap, Subscription
from pipo_lang.errors import PipoError
from pipo_lang.wording import quoted
from pipo_runner.operations import results

__all__ = ["Hole", "Item", "event_of", "seq_after", "time_of", "with_holes"]


@attrs.frozen
class Hole:
    gap: Gap
    seq: int  # after which reading goes on
    at: int  # of the event that follows it, as nearly as is known

    @classmethod
    def removed(cls, name: str, after: int, last: int, at: int) -> "Hole":
        error = f"{_span(name, after, last)} no longer in its journal"
        hint = "retention and purges remove events, and so does a long run of retries"
        return cls({"after": f"{name}:{after}", "error": error, "hint": hint}, last, at)

    @classmethod
    def skipped(cls, name: str, after: int, last: int, at: int) -> "Hole":
        error = f"{_span(name, after, last)} skipped, to catch up"
        hint = f"page through them with GET /api/events?pipeline={name}&after={after}"
        return cls({"after": f"{name}:{after}", "error": error, "hint": hint}, last, at)

    @classmethod
    def replaced(cls, name: str, after: int, seq: int, at: int) -> "Hole":
        error = f"the journal of {name} that held event {after} was deleted or replaced"
        hint = f"its events now count on from {seq + 1}; load its state afresh"
        return cls({"after": f"{name}:{after}", "error": error, "hint": hint}, seq, at)


Item = Event | Hole


def time_of(item: Item) -> int:
    return item.at if isinstance(item, Hole) else item["at"]


def event_of(name: str, event: results.Event) -> Event:
    return {"id": f"{name}:{event['seq']}", "pipeline": name, **event}


def with_holes(name: str, after: int, page: results.Events, *, now: int) -> list[Item]:
    """A journal numbers its events without a break, so a missing number is a removed event."""
    items: list[Item] = []
    for event in page["events"]:
        if event["seq"] > after + 1:
            items.append(Hole.removed(name, after, event["seq"] - 1, event["at"]))
        items.append(event_of(name, event))
        after = event["seq"]
    if page["last_seq"] > after:
        items.append(Hole.removed(name, after, page["last_seq"], now))
    return items


def seq_after(wanted: Subscription) -> int | None:
    """Raises `bad_request` unless `after` and `pipeline` agree."""
    if wanted.after is None:
        return None
    name, _, seq = wanted.after.rpartition(":")
    if not (name or wanted.pipeline):
        hint = f"give the whole id, such as orders:{seq}, or name the pipeline"
        raise PipoError("bad_request", "a number alone says nothing of which pipeline", hint=hint)
    if name and wanted.pipeline not in (None, name):
        message = f"the id {quoted(wanted.after)} is not one of that pipeline's"
        raise PipoError("bad_request", message, hint="go on from an id that the same request gave")
    return int(seq)


def _span(name: str, after: int, last: int) -> str:
    if last == after + 1:
        return f"event {last} of {name} is"
    return f"events {after + 1} to {last} of {name} are"
