"""What can come of a unit's last step, and what it does next."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import attrs

from pipo_connectors.outputs import Question, Write, Written
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.flow.policy import Failure, Policy
from pipo_runner.flow.units import Unit

__all__ = [
    "ARRIVED",
    "PERMITTED",
    "RESUMED",
    "STOCKED",
    "Call",
    "Checked",
    "Claim",
    "Consult",
    "Copies",
    "Elements",
    "Event",
    "Gather",
    "Hold",
    "KeptKey",
    "Lost",
    "Merged",
    "Outcome",
    "Permit",
    "Returned",
    "Ruled",
    "Stalled",
    "Stock",
    "Transition",
    "Wait",
    "is_stocked",
]


@attrs.define
class Call:
    """Run a node's connector or function on the unit's data."""

    kind: Literal["tap", "transform", "agent"]
    action: str
    settings: dict[str, Value] | None  # its `with`, rendered; a function has none
    meta: dict[str, Value]
    write: Write | None = None  # of a tap that writes as an output does


@attrs.frozen
class Consult:
    """Ask a rule function about a failure. A crash before its answer repeats the attempt."""

    function: str
    error: dict[str, Value]
    meta: dict[str, Value]
    failure: Failure
    policy: Policy
    rule: int  # its index in the policy


@attrs.define(weakref_slot=False)
class Gather:
    """Put the unit into a group of a window or a join."""

    node: str
    shape: str
    key: str  # as JSON
    at: int
    side: str  # of a join: the source that it came from
    place: int
    barrier: int  # units up to this place may still join the windows that its time ends


@attrs.frozen
class Claim:
    """Ask for a `dedupe` key. `repeats.Keys` answers at once, and the same move goes on."""

    key: str  # a hash
    for_ms: int
    has_succeeded: bool = False  # the unit holds it, and its period now begins


class KeptKey(NamedTuple):
    key: str
    holder: str  # a unit's id
    until: int
    since: int
    trying_at: str | None  # the tap, until its call has succeeded


class Permit:
    """A pure step with a `rate` waits for its turn."""


@attrs.frozen
class Wait:
    until: int
    for_ack: bool = False  # an external ack ends it early, and a pause does not stretch it


@attrs.frozen
class Hold:
    """The unit stays at its step until someone steps in, or until its copies have settled.

    With "elements", it waits for its turn to hand out more of its list.
    """

    how: Literal["pause", "halt", "block", "agent", "copies", "elements"]


@attrs.frozen
class _Signal:
    name: str


ARRIVED = _Signal("arrived")  # an input has handed the unit over
RESUMED = _Signal("resumed")  # it takes up its step: after a wait or a restart, or as a new copy
PERMITTED = _Signal("permitted")
STOCKED = _Signal("stocked")  # it takes up its step, where it has more of a list to hand out


@attrs.define
class Checked:
    why_not: str | None  # None if the check passed


@attrs.frozen
class Lost:
    """The unit's data cannot be restored from the journal."""

    error: PipoError
    is_stocked: bool = False  # it has more of a list to hand out, and its copies may be pending


@attrs.define
class Returned:
    value: Value


@attrs.define
class Merged:
    group: int
    until: int | None  # when the group is due, if a time decides that


@attrs.frozen
class Ruled:
    consult: Consult
    answer: Returned | PipoError


@attrs.frozen
class Stalled:
    """The pipeline is jammed, and the agent takes the unit over."""

    message: str
    stall: Value


@attrs.frozen
class Copies:
    """How a branched unit's copies stand. While any is pending, it may tell of just that one."""

    states: dict[str, int]
    first_error: dict[str, Value] | None  # of the dead copy whose branch sorts first


@attrs.frozen
class Elements:
    """The next page of the list that a unit is handing out."""

    first: int  # the index of its first element
    values: Sequence[Value]
    rest: Value  # the data that they go `into`
    is_last: bool
    pending: int = 0  # of the copies that it has made so far


@attrs.frozen
class Stock:
    """A long list, to be stored until it has been handed out."""

    rest: Value
    pages: Sequence[tuple[int, Sequence[Value]]]  # each with the index of its first element


# A `PipoError` is a failed call or write.
Outcome = (
    _Signal | Returned | Written | PipoError | Checked | Lost | Ruled | Stalled | Copies | Merged
) | Elements


def is_stocked(outcome: Outcome) -> bool:
    return outcome is STOCKED or (type(outcome) is Lost and outcome.is_stocked)


# (type, node, detail, how long the step took in ms)
Event = tuple[str, str | None, Value, int | None]


@attrs.define(eq=False, weakref_slot=False)
class Transition:
    """What to journal about a unit, and what it does once that is committed."""

    unit: Unit
    at: int
    events: list[Event]
    payloads: list[tuple[int, Value]]  # the data after `events[n]`, wherever it changed
    # None: it has settled
    next: Call | Claim | Gather | Write | Question | Consult | Permit | Wait | Hold | None = None
    born: Sequence[Unit] = ()  # its copies or its letter, which belong in the same commit
    keys: Sequence[KeptKey] = ()  # as do these
    stock: Stock | Elements | None = None  # and the list that it stores, or the page it has used

    def absorb(self, later: "Transition") -> None:
        """Take in a move that followed without a commit, and that changed no data."""
        self.events += later.events
        self.next, self.born, self.stock = later.next, later.born, later.stock
