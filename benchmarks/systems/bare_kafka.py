"""The drain's peer: consume, shape, produce, flush and commit in a loop, with no journal."""

import json
import sys
import time
from pathlib import Path

from confluent_kafka import Consumer, Producer

from benchmarks.harness.processes import Command, run_to_end
from benchmarks.operating.workplace import workplace
from benchmarks.systems.backlog import fill, roomy_topic
from tests.support.kafka import running_kafka

__all__ = ["time_bare_kafka"]

_AT_ONCE = 2000


def time_bare_kafka(*, records: int, data: Path) -> float:
    with running_kafka() as kafka, workplace(data) as place:
        backlog, topic = fill(kafka, records), roomy_topic(kafka, records)
        program = [sys.executable, "-m", __spec__.name]
        command = Command([*program, kafka.address, backlog.topic, topic, records])
        run_to_end(command, folder=Path(__file__).parents[2], log=place.log, timeout=600)
        backlog.require_committed()
        backlog.require_copied_to(topic)
        return records / float(place.log.read_text().split()[-1])


def _copy_all(brokers: str, source: str, topic: str, left: int) -> float:
    """The seconds from the first records' arrival to the last commit."""
    cluster = {"bootstrap.servers": brokers}
    producer = Producer(cluster | {"enable.idempotence": True, "partitioner": "murmur2_random"})
    producer.list_topics(topic, timeout=30)
    reading = {"group.id": source, "auto.offset.reset": "earliest", "enable.auto.commit": False}
    # By default it would rest for a second each time that its queue is full.
    consumer = Consumer(cluster | reading | {"fetch.queue.backoff.ms": 10})
    consumer.subscribe([source])
    began = None
    while left:
        if not (messages := consumer.consume(min(left, _AT_ONCE), 0.05)):
            continue
        began = began or time.monotonic()
        for message in messages:
            person = json.loads(message.value())
            person |= {"name": person["name"].strip(), "adult": person["age"] >= 18}
            producer.produce(topic, json.dumps(person), message.key())
        producer.flush()
        consumer.commit(asynchronous=False)
        left -= len(messages)
    seconds = time.monotonic() - began
    consumer.close()
    return seconds


if __name__ == "__main__":
    print(_copy_all(*sys.argv[1:4], int(sys.argv[4])))
