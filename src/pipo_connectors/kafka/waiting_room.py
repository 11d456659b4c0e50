"""Records that were fetched and that the runner has not yet taken, and which partitions to pause.

A pause throws away what the driver has fetched ahead, and the runner is out of room many times a
second under load. So each partition may wait here up to a share of the memory, and is paused only
beyond that. Pure.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import attrs

from pipo_connectors.capabilities.partitions import BrokerRecord, Partition, Progress

__all__ = ["Fetched", "Offer", "WaitingRoom", "weight_of"]

_IN_ALL = 16 << 20
_LARGEST_SHARE = 2 << 20
_SMALLEST_SHARE = 64 << 10
_OVERHEAD = 500  # about what the objects of one record take


def weight_of(record: BrokerRecord) -> int:
    weight = _OVERHEAD + len(record.value or b"") + len(record.key or b"")
    for name, value in record.headers:
        weight += len(name) + len(value or b"")
    return weight


@attrs.define
class Fetched:
    """A stretch of one partition."""

    records: list[BrokerRecord] = attrs.Factory(list)
    weights: list[int] = attrs.Factory(list)
    # Where the next fetch begins. It may lie past offsets that hold no record for a reader.
    position: int | None = None


@attrs.define
class _Queue(Fetched):
    weight: int = 0
    is_paused: bool = False


@attrs.frozen
class Offer:
    records: list[BrokerRecord]
    # The queues themselves, since a partition may be revoked and assigned anew meanwhile.
    _parts: dict[Partition, tuple[_Queue, int]]

    def remove_all_but(self, left: Sequence[BrokerRecord]) -> None:
        kept = Counter((record.topic, record.partition) for record in left)
        for partition, (queue, offered) in self._parts.items():
            taken = offered - kept[partition]
            queue.weight -= sum(queue.weights[:taken])
            del queue.records[:taken], queue.weights[:taken]


class WaitingRoom:
    def __init__(self) -> None:
        self._queues: dict[Partition, _Queue] = {}

    @property
    def share(self) -> int:
        """In bytes. It is large while there is room, as a fetch is a long run of one partition."""
        has_room = sum(queue.weight for queue in self._queues.values()) <= _IN_ALL
        return _LARGEST_SHARE if has_room else self._fair_share

    @property
    def _fair_share(self) -> int:
        return max(_SMALLEST_SHARE, min(_LARGEST_SHARE, _IN_ALL // (len(self._queues) or 1)))

    @property
    def is_empty(self) -> bool:
        return not any(queue.records for queue in self._queues.values())

    @property
    def is_crowded(self) -> bool:
        """To fetch more now, a partition would have to be paused."""
        share = self.share
        return any(queue.weight > share and not queue.is_paused for queue in self._queues.values())

    def open(self, partitions: Iterable[Partition]) -> None:
        self._queues |= {partition: _Queue() for partition in partitions}

    def drop(self, partitions: Iterable[Partition]) -> None:
        for partition in partitions:
            self._queues.pop(partition, None)

    def add(self, fetched: Mapping[Partition, Fetched]) -> None:
        for partition, stretch in fetched.items():
            if queue := self._queues.get(partition):
                queue.records += stretch.records
                queue.weights += stretch.weights
                queue.weight += sum(stretch.weights)
                queue.position = stretch.position

    def offer(self, progress: Mapping[Partition, Progress]) -> Offer:
        """As many as each partition has room for. They stay here until they are removed."""
        records: list[BrokerRecord] = []
        parts = {}
        for partition, queue in self._queues.items():
            if queue.records and (part := queue.records[: progress[partition].room]):
                records += part
                parts[partition] = queue, len(part)
        if parts:  # the room may not be enough for all, so they take turns to be first
            first = next(iter(parts))
            self._queues[first] = self._queues.pop(first)
        return Offer(records, parts)

    def reached(self) -> dict[Partition, int]:
        """The new position of each partition of which all that was fetched has been taken."""
        positions = {}
        for partition, queue in self._queues.items():
            if queue.position is not None and not queue.records:
                positions[partition], queue.position = queue.position, None
        return positions

    def to_pause(self, progress: Mapping[Partition, Progress]) -> set[Partition]:
        share, fair_share = self.share, self._fair_share
        for partition, queue in self._queues.items():
            most = fair_share // 2 if queue.is_paused else share
            state = progress[partition]
            queue.is_paused = queue.weight > most or (state.is_blocked and not state.room)
        return {partition for partition, queue in self._queues.items() if queue.is_paused}
