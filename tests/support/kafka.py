"""A Kafka broker for tests: librdkafka's own, or the one that PIPO_TEST_KAFKA names.

librdkafka's speaks the wire protocol and rebalances real consumers. It keeps only the last 5 MB
of a partition, and a rebalance takes it the members' session timeout less a second.
"""

import importlib.util
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

from tests.support.process import require

_WAIT_S = 30


@pytest.fixture
def kafka():
    with running_kafka() as kafka:
        yield kafka


@contextmanager
def running_kafka():
    require(
        importlib.util.find_spec("confluent_kafka"), "confluent-kafka", "pip install '.[kafka]'"
    )
    if address := os.environ.get("PIPO_TEST_KAFKA"):
        with closing(Kafka(address, None)) as kafka:
            yield kafka
        return
    program = [sys.executable, "-P", Path(__file__).with_name("kafka_broker.py")]
    pipe = subprocess.PIPE
    with subprocess.Popen(program, stdin=pipe, stdout=pipe, text=True, bufsize=1) as process:
        try:
            with closing(Kafka(process.stdout.readline().strip(), process)) as kafka:
                yield kafka
        finally:
            process.kill()


class Kafka:
    def __init__(self, address, process):
        import confluent_kafka

        self.address = address
        self.brokers = [address]
        self.is_mock = process is not None
        self.session_timeout = "1200ms" if self.is_mock else "6s"  # about the shortest that works
        self._driver = confluent_kafka
        self._process = process
        self._config = {"bootstrap.servers": address, "log_level": 0}
        self._config |= {"reconnect.backoff.max.ms": 100, "allow.auto.create.topics": False}
        self._producer = self._driver.Producer(self._config | {"enable.idempotence": True})
        self._partitions = {}
        self._while_down = ExitStack()

    def close(self):
        self._while_down.close()
        self._producer.purge()
        self._producer.close()
        if self._partitions and not self.is_mock:
            admin = self._admin()
            for deleted in admin.delete_topics(list(self._partitions)).values():
                deleted.result(_WAIT_S)

    def topic(self, name="topic", *, partitions=1):
        """Create one, and give its name, which is unique."""
        name = f"{name}-{secrets.token_hex(4)}"
        if self.is_mock:
            self.mock("topic_create", name, partitions, 1)
        else:
            from confluent_kafka.admin import NewTopic

            admin = self._admin()
            admin.create_topics([NewTopic(name, partitions)])[name].result(_WAIT_S)
        self._partitions[name] = partitions
        return name

    def input(self, *topics, **settings):
        """An input block. Its group is named after the first topic."""
        usual = {"brokers": self.brokers, "topics": topics, "group": topics[0]}
        usual["session_timeout"] = self.session_timeout
        return {"via": "kafka", "with": usual | {k.rstrip("_"): v for k, v in settings.items()}}

    def topics(self):
        return set(self._producer.list_topics(timeout=_WAIT_S).topics)

    def produce(self, topic, records):
        """Each is a value, or a dict of `value`, `key`, `partition`, `headers` and `timestamp`."""
        errors = []
        for record in records:
            fields = record if isinstance(record, dict) else {"value": record}
            while len(self._producer) > 50_000:
                self._producer.poll(0.01)
            self._producer.produce(topic, **fields, on_delivery=lambda e, _: e and errors.append(e))
        assert not self._producer.flush(_WAIT_S)
        assert not errors, errors[0]

    def read(self, topic):
        """The driver's messages for all that the topic holds, each partition's in order."""
        config = {"group.id": "reader", "enable.partition.eof": True, "fetch.wait.max.ms": 10}
        with self._consumer(config) as consumer:
            consumer.assign(self._places(topic, self._driver.OFFSET_BEGINNING))
            messages, ended, deadline = [], set(), time.monotonic() + _WAIT_S
            while len(ended) < self._partitions[topic]:
                assert time.monotonic() < deadline, "gave up reading"
                for message in consumer.consume(10_000, 0.02):
                    if not message.error():
                        messages.append(message)
                    elif message.error().code() == self._driver.KafkaError._PARTITION_EOF:
                        ended.add(message.partition())
            return messages

    def committed(self, group, topic):
        """For each partition, the offset at which the group would go on, or None."""
        with self._consumer({"group.id": group}) as consumer:
            places = consumer.committed(self._places(topic), timeout=_WAIT_S)
        return [place.offset if place.offset >= 0 else None for place in places]

    def stop(self):
        """Drop every connection and refuse new ones. Records and offsets are kept."""
        self.mock("broker_set_down", 1)
        # Hold the port, so that nobody else gets it meanwhile.
        holder = self._while_down.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", int(self.address.rpartition(":")[2])))

    def start(self):
        self._while_down.close()
        self.mock("broker_set_up", 1)

    def restart(self):
        self.stop()
        self.start()

    @contextmanager
    def down(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def frozen(self):
        """Connections stay open, and nothing is answered."""
        self._require_mock()
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def mock(self, call, *arguments):
        """Call `rd_kafka_mock_<call>` on the cluster, with whole numbers and words."""
        self._require_mock()
        print(call, *arguments, file=self._process.stdin)
        answer = self._process.stdout.readline()
        assert answer, "the broker has died"
        return int(answer)

    def _require_mock(self):
        if not self.is_mock:
            pytest.skip("this test meddles with the broker, so it needs one of its own")

    def _admin(self):
        from confluent_kafka.admin import AdminClient

        return AdminClient(self._config)

    def _consumer(self, config):
        return closing(self._driver.Consumer(self._config | {"enable.auto.commit": False} | config))

    def _places(self, topic, *offset):
        numbers = range(self._partitions[topic])
        return [self._driver.TopicPartition(topic, number, *offset) for number in numbers]
