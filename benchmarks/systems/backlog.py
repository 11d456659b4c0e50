"""A topic full of people, and the check of what a drain made of them."""

import json
from collections.abc import Iterable

import attrs

from benchmarks.harness.failures import WrongResult
from tests.support.kafka import Kafka

__all__ = ["BIO", "Backlog", "fill", "require_each_in_order", "roomy_topic"]

BIO = "mathematic" * 10
_KEYS = 1000
# librdkafka's broker keeps 5 MB of a partition, and a record with its header is under 250 bytes.
_MOST_IN_A_PARTITION = 10_000


@attrs.frozen
class Backlog:
    kafka: Kafka
    topic: str  # also the name of its group, which is new and so has no rebalance to wait for
    records: int

    def require_committed(self) -> None:
        committed = sum(filter(None, self.kafka.committed(self.topic, self.topic)))
        if committed != self.records:
            raise WrongResult(f"the offsets of {committed:,} of {self.records:,} were committed")

    def require_copied_to(self, topic: str) -> None:
        arrived = self.kafka.read(topic)
        require_each_in_order(
            ((each.key().decode(), json.loads(each.value())) for each in arrived), self.records
        )


def roomy_topic(kafka: Kafka, records: int) -> str:
    return kafka.topic("pipo-bench", partitions=max(8, records // _MOST_IN_A_PARTITION))


def fill(kafka: Kafka, records: int) -> Backlog:
    topic = roomy_topic(kafka, records)
    people = ({"n": n, "name": "  Ada 123 ", "age": 36, "bio": BIO} for n in range(records))
    kafka.produce(topic, ({"key": _key(it["n"]), "value": json.dumps(it)} for it in people))
    return Backlog(kafka, topic, records)


def require_each_in_order(arrived: Iterable[tuple[str, dict]], records: int) -> None:
    """Takes each person with their key, in the order in which they were written."""
    numbers, last = [], {}
    for key, person in arrived:
        n = person.get("n")
        shaped = {"n": n, "name": "Ada 123", "age": 36, "bio": BIO, "adult": True}
        if person != shaped or key != _key(n):
            raise WrongResult(f"a record arrived as {person}, under the key {key!r}")
        if n < last.get(key, 0):
            raise WrongResult(f"record {n:,} came after {last[key]:,}, which has the same key")
        last[key] = n
        numbers.append(n)
    if sorted(numbers) != list(range(records)):
        raise WrongResult(f"{len(numbers):,} records arrived, not each of {records:,} once")


def _key(n: int) -> str:
    return f"person-{n % _KEYS}"
