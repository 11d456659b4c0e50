"""How one input hands packets to the runner."""

from collections.abc import Awaitable, Sequence
from typing import Protocol

import attrs

from pipo_connectors.capabilities.memory import Marks
from pipo_lang.errors import PipoError
from pipo_lang.values import Value

__all__ = ["Intake", "Receipt", "Record", "Unavailable"]


class Unavailable(PipoError):
    """Nothing was journaled. The sender should offer the same packets again later."""

    def __init__(self, message: str, *, hint: str) -> None:
        super().__init__("unavailable", message, hint=hint)


@attrs.define(weakref_slot=False)
class Record:
    """What is to become one packet."""

    data: Value
    source: str
    marks: Marks | None = None  # how the input's position changes once this is journaled
    meta: dict[str, Value] | None = None  # further fields of the packet's `meta`
    # A later record with the same value gets this one's receipt, for as long as its packet is kept.
    once: str | None = None


@attrs.define
class Receipt:
    """What a sender may be told about its record."""

    packet_id: str  # empty if the input's `filter` dropped the record
    state: str = "accepted"  # or rejected or filtered; a followed packet gets its last state
    error: str | None = None
    rule: str | None = None
    is_duplicate: bool = False
    data: Value = None  # of a followed packet, as it settled


class Intake(Protocol):
    @property
    def capacity(self) -> int:
        """The most packets that one offer can ever hold."""

    def offer(self, records: Sequence[Record], *, follow: bool = False) -> Awaitable[list[Receipt]]:
        """Journal all of the records in one synced commit, or none and raise `Unavailable`."""

    async def feed(
        self, records: Sequence[Record], *, marks: Marks | None = None, waits: bool = True
    ) -> bool:
        """Journal the records in order as room allows, each with its marks, and then `marks`.

        The marks go to the input's `Memory`, in the same commit as their records. Unless it
        `waits` for room, this gives False if it had to stop short.
        """

    async def settled(self, receipts: Sequence[Receipt], *, within: float) -> None:
        """Wait until these followed packets settle, the time is up or the runner stops."""
