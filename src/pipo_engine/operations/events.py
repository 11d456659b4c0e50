"""The operation that lists events for a caller that polls, and what the stream sends too."""

from typing import Annotated, TypedDict

import attrs

from pipo_engine.operations.lifecycle import Name
from pipo_lang.model.fields import Limits
from pipo_runner.operations import results
from pipo_runner.operations.arguments import Limit
from pipo_runner.operations.table import Operation


@attrs.frozen(kw_only=True)
class Subscription:
    pipeline: Annotated[Name | None, "The only pipeline whose events are wanted."] = None
    after: Annotated[
        str | None,
        "The last id already seen, such as orders:42. With `pipeline`, the number is enough.",
        Limits(pattern="^([a-z0-9][a-z0-9-]*:)?[0-9]{1,16}$", maxLength=300),
    ] = None


@attrs.frozen(kw_only=True)
class Poll(Subscription):
    limit: Limit = 100


class Event(results.Event):
    id: str  # <pipeline>:<seq>
    pipeline: str


class Gap(TypedDict):
    after: str  # the id that the missing events follow
    error: str
    hint: str


class Events(TypedDict):
    events: list[Event]
    gaps: list[Gap]  # among these events
    more: bool
    last_id: str  # the next `after`


OPERATIONS = (
    Operation(
        "events", "List events, oldest first; without `after`, the newest.", Poll, Events, "read"
    ),
)
