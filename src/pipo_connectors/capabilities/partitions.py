"""How an input that reads a broker's partitioned log talks to the runner.

The broker stays the source of truth. The input says which partitions it holds and offers their
records, and the runner says how far each partition may be committed. Call it on the event loop.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

import attrs

from pipo_lang.values import Value

__all__ = ["BrokerRecord", "Partition", "Partitions", "Progress"]

Partition = tuple[str, int]  # a topic, and a number within it


@attrs.define(weakref_slot=False)
class BrokerRecord:
    """A record as the broker holds it, and what the input made of it."""

    topic: str
    partition: int
    offset: int
    timestamp: int | None  # epoch ms
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes | None]] = ()
    data: Value = None  # the runner clears this once it has taken the record
    decode_error: str | None = None  # then `data` is whatever shows the value best


class Progress(NamedTuple):
    """Of one partition."""

    # The offset to commit: all before it have settled, and their dead letters are written.
    settled_up_to: int | None
    unsettled: int
    is_blocked: bool
    room: int  # how many more of its records an offer would take now; at 0, stop fetching it


class Partitions(Protocol):
    """An input that is handed this runs on through a drain, with no room.

    It is cancelled when the work has ended, and should then commit once more, under a shield.
    """

    def assign(self, partitions: Collection[Partition]) -> None:
        """Hold these as well."""

    async def revoke(self, partitions: Collection[Partition]) -> dict[Partition, int]:
        """Let their running attempts end, and discard whatever has not settled.

        Gives the last offsets to commit, within 10 s. If the input's `run` ends, the runner
        revokes all that it held.
        """

    async def offer(self, records: Sequence[BrokerRecord]) -> list[BrokerRecord]:
        """Take as many as there is room for. This waits for one journal commit, never for room.

        Gives back the rest, in order: offer those again before any later ones of their
        partitions. Records of a partition that is not held are dropped.
        """

    def note(
        self, partition: Partition, *, position: int | None = None, end: int | None = None
    ) -> None:
        """No record before `position` is still to be offered. `end` is the next to be written."""

    def progress(self) -> dict[Partition, Progress]:
        """Of each partition that is held."""

    async def changed(self, *, within: float) -> None:
        """Wait until the progress may be different, or for so many seconds."""
