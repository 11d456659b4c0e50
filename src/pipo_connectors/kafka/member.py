"""One membership of a consumer group, on the driver's blocking calls. Call it in threads.

The driver rebalances only during a poll, so `poll` must be called on even when all is paused.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import attrs
from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from pipo_connectors.capabilities.partitions import Partition
from pipo_connectors.kafka import offsets
from pipo_connectors.kafka.cluster import Cluster
from pipo_connectors.kafka.consumer_config import consumer_config
from pipo_connectors.kafka.decoding import record_of
from pipo_connectors.kafka.input_manifest import KafkaInputSettings
from pipo_connectors.kafka.troubles import Troubles
from pipo_connectors.kafka.waiting_room import Fetched, weight_of

__all__ = ["Member", "Polled"]

Offsets = Mapping[Partition, int]

_GROUP = 1_000
_IDLE_S = 0.1
_KNOWN_ENDS_S = 0.1
_ASKED_ENDS_S = 2


@attrs.frozen
class Polled:
    fetched: Mapping[Partition, Fetched]
    ends: Offsets


@attrs.define(kw_only=True, slots=False)
class Member:
    _cluster: Cluster
    _settings: KafkaInputSettings
    _troubles: Troubles
    # Both block. The first is told the group's offsets; the second gives those to commit.
    _assigned: Callable[[Collection[Partition], Offsets], None]
    _revoked: Callable[[Collection[Partition], bool], Offsets]

    def __attrs_post_init__(self) -> None:
        self._turn = threading.Lock()  # a stop abandons a poll, which may then still be running
        self._is_leaving = self._is_dead = False
        self._held: set[Partition] = set()
        self._paused: set[Partition] = set()
        self._stored: dict[Partition, int] = {}
        self._heaviest = 1 << 20  # of the latest records
        self._known_at = self._asked_at = 0.0

    @cached_property
    def _consumer(self) -> Consumer:
        config = consumer_config(self._settings) | self._troubles.config
        consumer = self._cluster.client(Consumer, config)
        consumer.subscribe(
            sorted(set(self._settings.topics)),
            on_assign=self._on_assign,
            on_revoke=partial(self._on_revoke, is_lost=False),
            on_lost=partial(self._on_revoke, is_lost=True),
        )
        return consumer

    def poll(self, settled: Offsets, paused: set[Partition], most_bytes: int) -> Polled:
        """Waits briefly if there is nothing. After a `StepError`, only `leave` may be called."""
        with self._turn:
            try:
                self._store(settled)
                self._pause_only(paused & self._held)
                return Polled(self._sorted(self._messages(most_bytes)), self._ends())
            except KafkaException as error:
                cause = error.args[0]
            # A fatal error may be raised as it is, though it is no `Exception`.
            except KafkaError as fatal:  # type: ignore[misc]
                cause = fatal
            self._is_dead = _is_fatal(cause)
            raise self._cluster.failure(cause)

    def leave(self, settled: Offsets) -> None:
        """Commit, and let the group go on at once. With a dead cluster, this takes long."""
        self._is_leaving = True
        with self._turn:
            if self._is_dead:
                # Its `close` would spin a core for ever. Letting go of it ends its threads.
                vars(self).pop("_consumer", None)
            elif "_consumer" in vars(self):
                with suppress(KafkaException):
                    self._store(settled)
                with suppress(KafkaException, KafkaError):  # type: ignore[arg-type]
                    self._consumer.close()

    def _messages(self, most_bytes: int) -> list[Any]:
        # Each call waits for the GIL once, which beside a busy loop takes milliseconds.
        if messages := self._consumer.consume(min(_GROUP, most_bytes // self._heaviest + 1), 0):
            return messages
        first = self._consumer.poll(_IDLE_S)  # `consume` would wait for a whole group
        return [] if first is None else [first]

    def _sorted(self, messages: list[Any]) -> dict[Partition, Fetched]:
        fetched: dict[Partition, Fetched] = defaultdict(Fetched)
        parse = self._settings.parse
        for message in messages:
            error = message.error()
            if error is None:
                record = record_of(message, parse)
                stretch = fetched[record.topic, record.partition]
                stretch.records.append(record)
                stretch.weights.append(weight_of(record))
                stretch.position = record.offset + 1
            elif error.code() == KafkaError._PARTITION_EOF:
                fetched[message.topic(), message.partition()].position = message.offset()
            elif _is_fatal(error):
                raise KafkaException(error)
            else:
                self._troubles.add(error, message.topic())
        weights = (max(stretch.weights) for stretch in fetched.values() if stretch.weights)
        self._heaviest = max(weights, default=self._heaviest)
        return fetched

    def _ends(self) -> Offsets:
        now, ends = time.monotonic(), {}
        if now - self._known_at > _KNOWN_ENDS_S:
            self._known_at = now
            ends = offsets.known_ends(self._consumer, self._held - self._paused)
        if self._paused and now - self._asked_at > _ASKED_ENDS_S:
            with suppress(KafkaException):  # no fetch tells these, and their lag matters most
                ends |= offsets.ends(self._consumer, self._paused, wait_s=1)
            self._asked_at = time.monotonic()
        return ends

    def _store(self, settled: Offsets) -> None:
        new = {p: at for p, at in settled.items() if p in self._held and self._stored.get(p) != at}
        if new:
            self._consumer.store_offsets(offsets=offsets.places_at(new))
            self._stored |= new

    def _pause_only(self, paused: set[Partition]) -> None:
        if stopping := paused - self._paused:
            self._consumer.pause(offsets.places(stopping))
        if going := self._paused - paused:
            self._consumer.resume(offsets.places(going))
        self._paused = paused

    def _on_assign(self, consumer: Consumer, places: list[TopicPartition]) -> None:
        partitions = {(place.topic, place.partition) for place in places}
        if self._is_leaving or not partitions:
            return
        if self._settings.from_ == "end":
            for topic in {topic for topic, _ in partitions}:
                offsets.begin_at_end(consumer, topic)
        positions = {}
        with suppress(KafkaException):  # only for the lag: the driver asks for itself
            positions = offsets.committed(consumer, partitions)
        consumer.incremental_assign(places)
        self._held |= partitions
        self._assigned(partitions, positions)

    def _on_revoke(self, _: Consumer, places: list[TopicPartition], *, is_lost: bool) -> None:
        partitions = {(place.topic, place.partition) for place in places} & self._held
        if self._is_leaving or not partitions:
            return
        settled = self._revoked(partitions, is_lost)
        if not is_lost:
            self._store(settled)
        self._pause_only(self._paused - partitions)  # else it is still paused if it comes back
        self._held -= partitions
        self._stored = {p: at for p, at in self._stored.items() if p in self._held}


def _is_fatal(error: KafkaError) -> bool:
    return error.fatal() or error.code() == KafkaError._FATAL
