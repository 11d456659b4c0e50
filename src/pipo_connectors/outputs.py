"""What an output and a delivery check are asked, and what they answer.

An `Output` and a `Check` take groups and may block: the runner calls them in a thread, one group
at a time. A `Sender` and an `Asker` are async: it runs many at once, each for one unit, or for
a group if the manifest `groups` or the output has a `batch`.
"""

from collections.abc import Callable, Sequence
from typing import Protocol, runtime_checkable

import attrs

from pipo_connectors.capabilities.partitions import BrokerRecord
from pipo_lang.values import Value

__all__ = [
    "Announce",
    "Asker",
    "Check",
    "Never",
    "Output",
    "Prepare",
    "Question",
    "Recoverable",
    "Sender",
    "Write",
    "Written",
]


@attrs.define
class Written:
    result: Value  # what templates see as `result`
    receipt: Value = None  # for this output's own checks


@attrs.define
class Write:
    """One packet, ready to be written."""

    key: str  # identifies the packet at the destination
    target: str  # the file or database; all writes of a group share it
    record: Value
    # Writes with equal claims replace each other, so each waits for the last one's check.
    claim: str | None = None
    settings: Value = None  # the rendered `with`, which the flow fills in
    meta: Value = attrs.field(default=None, eq=False)  # the unit's, for a `Sender`
    earlier: Written | None = None  # this same unit already wrote under this same key
    is_rerun: bool = False  # asked for anew, as opposed to replayed after a failed check
    is_letter: bool = False  # for the `dead_letter` sink
    original: BrokerRecord | None = None  # of a dead letter that came from a broker


# Pure: (rendered `with`, data, unit id)
Prepare = Callable[[dict[str, Value], Value, str], Write]


@attrs.define
class Question:
    """Is this packet really at its destination?"""

    settings: dict[str, Value]  # `delivered.with`, rendered
    packet_id: str
    key: str
    target: str
    receipt: Value


class Never(str):
    """Why a check has not passed, when waiting will not change that."""

    __slots__ = ()


# Returns once the journal holds a note on the write that is about to happen.
Announce = Callable[[Value], None]


class Output(Protocol):
    """Built from its settings, the fields that its data is known to have, and its capabilities."""

    def write(self, writes: Sequence[Write], announce: Announce) -> list[Written]:
        """Write all of them durably and in order, or write none and raise `StepError`."""

    def close(self) -> None: ...


@runtime_checkable
class Recoverable(Protocol):
    """An output whose writes cannot simply be repeated, and which therefore announces them."""

    def recover(self, writes: Sequence[Write | None], intent: Value) -> list[Written]:
        """After a crash: undo what is half-written, and report the leading writes that landed.

        None stands for a write whose packet can no longer be restored.
        """


class Check(Protocol):
    def check(self, questions: Sequence[Question]) -> list[str | None]:
        """For each question: None if the packet is there, else why not. Changes nothing."""

    def close(self) -> None: ...


class Sender(Protocol):
    """Built as an `Output` is. It finds the rendered `with` in each write's `settings`."""

    async def send(self, writes: Sequence[Write]) -> list[Written]:
        """Send them in order, or raise `StepError`."""


class Asker(Protocol):
    """Built from its own settings, its output's settings and its capabilities."""

    async def ask(self, questions: Sequence[Question]) -> list[str | None]:
        """For each: None if it is there, else why not. Raises `StepError` if it cannot tell."""
