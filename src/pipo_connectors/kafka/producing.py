"""One idempotent producer, which is replaced if it breaks. It blocks, and takes one caller."""

import functools
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from pipo_connectors.failures import StepError
from pipo_connectors.kafka.cluster import Cluster
from pipo_connectors.kafka.outgoing import Record
from pipo_connectors.kafka.output_manifest import ProducerSettings
from pipo_connectors.kafka.wording import Refusal
from pipo_connectors.outputs import Written
from pipo_lang.values import duration_ms

__all__ = ["Producing"]

_Report = Written | KafkaError | None

_GREETING_S = 0.5
_GRACE_S = 2  # the driver looks for records that have timed out once a second
# The driver begins a second batch at 1,000,000 bytes or 10,000 records. Each record counts for
# more than its framing here, which keeps a portion below both.
_PORTION_BYTES = 900_000
_FRAMING_BYTES = 100
# A record that gets one of these was only behind the one that failed.
_BYSTANDERS = {KafkaError._PURGE_QUEUE, KafkaError._PURGE_INFLIGHT, KafkaError._FATAL}


class Producing:
    def __init__(self, settings: ProducerSettings, cluster: Cluster) -> None:
        timeout_ms = duration_ms(settings.timeout)
        self._cluster = cluster
        self._wait_s = timeout_ms / 1000 + _GRACE_S
        self._heard: deque[KafkaError] = deque(maxlen=16)
        self._producer: Producer | None = None
        self._config = {
            "enable.idempotence": True,
            "acks": "all",
            # Only the flush should send. A partition's share of a portion is then one batch,
            # written whole or not at all, so that nothing overtakes a record that is refused.
            "linger.ms": timeout_ms // 2,
            "partitioner": "murmur2_random",  # the Java client's
            "compression.type": settings.compression,
            "message.timeout.ms": timeout_ms,
            # The size of a record is checked before any of its group is sent, and a group is small.
            "message.max.bytes": 1_000_000_000,
            "error_cb": self._heard.append,
        }

    def produce(self, records: Sequence[Record]) -> list[Written | StepError]:
        """Send them in order, and wait until it is known how each one fared."""
        if not records:
            return []
        if self._producer is None:
            self._producer = self._connect(records[0].topic)
        producer = self._producer
        reports: list[_Report] = [None] * len(records)

        def report(index: int, error: KafkaError | None, message: Message) -> None:
            topic, partition, offset = records[index].topic, message.partition(), message.offset()
            reports[index] = error or Written(
                {"topic": topic, "partition": partition, "offset": offset}
            )

        for portion in _portions(records):
            for index in portion:
                topic, key, value, headers = records[index]
                reporting = functools.partial(report, index)
                try:
                    producer.produce(topic, value, key, headers=[*headers], on_delivery=reporting)
                except KafkaException as error:
                    reports[index] = error.args[0]
                    break
            if not self._flush(producer, self._wait_s):
                self.close()
                break
            if not all(isinstance(reports[index], Written) for index in portion):
                break
        outcomes = [
            each if isinstance(each, Written) else self._failure(each, record.topic)
            for each, record in zip(reports, records, strict=True)
        ]
        self._heard.clear()
        return outcomes

    def close(self) -> None:
        producer, self._producer = self._producer, None
        if producer is not None:
            producer.purge(blocking=False)
            self._flush(producer, 0)

    def _connect(self, topic: str) -> Producer:
        producer = self._cluster.client(Producer, self._config)
        # Left to itself, it waits half a second before it asks for its producer id.
        with suppress(KafkaException):
            producer.list_topics(topic, timeout=_GREETING_S)
        return producer

    def _flush(self, producer: Producer, seconds: float) -> bool:
        """Whether the producer is of further use."""
        try:
            return not producer.flush(seconds)
        except (KafkaException, KafkaError, SystemError) as raised:  # type: ignore[misc]
            # The driver goes on calling back with a fatal error pending, which then comes out
            # wrapped, or even as a bare `KafkaError`. Some reports are lost.
            fatal = raised.__cause__ if isinstance(raised, SystemError) else raised
            fatal = fatal.args[0] if isinstance(fatal, KafkaException) else fatal
            if isinstance(fatal, KafkaError):
                self._heard.append(fatal)
            return False

    def _failure(self, error: KafkaError | None, topic: str) -> StepError:
        if error and error.code() not in (*_BYSTANDERS, KafkaError._MSG_TIMED_OUT):
            return self._cluster.failure(error, topic)
        # That a record timed out says less than why no broker took it.
        heard = [each for each in self._heard if each.code() != KafkaError._ALL_BROKERS_DOWN]
        causes = [self._cluster.failure(each) for each in reversed(heard)]
        causes.append(self._cluster.failure(KafkaError(KafkaError._MSG_TIMED_OUT)))
        return next((each for each in causes if isinstance(each, Refusal)), causes[0])


def _portions(records: Sequence[Record]) -> Iterator[range]:
    """The indexes of those that may be under way together."""
    start = total = 0
    for index, record in enumerate(records):
        size = record.size + _FRAMING_BYTES * (1 + len(record.headers))
        if total and total + size > _PORTION_BYTES:
            yield range(start, index)
            start, total = index, 0
        total += size
    yield range(start, len(records))
