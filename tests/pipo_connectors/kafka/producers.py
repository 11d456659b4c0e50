"""What the tests of the output, the tap and the dead letters share."""

import json

from confluent_kafka import KafkaError

from tests.support.workspace import until

PRODUCE = 0  # the request's number in the protocol
SETTLED = {"delivered", "dead_lettered"}


def to_kafka(kafka, topic, **settings):
    return {"to": "kafka", "with": {"brokers": kafka.brokers, "topic": topic, **settings}}


def values(kafka, topic):
    return [json.loads(message.value()) for message in kafka.read(topic)]


def answer_writes(kafka, *names):
    """The broker's next answers to a write."""
    codes = [getattr(KafkaError, name) for name in names]
    kafka.mock("push_request_errors", PRODUCE, len(codes), *codes)


async def send_together(workspace, live, packets):
    """As one group, to an input that takes ndjson. Returns once all have settled."""
    response = await live.post(content="\n".join(map(json.dumps, packets)))
    assert response.status_code == 202, response.text
    await until(lambda: set(workspace.states()) <= SETTLED)
