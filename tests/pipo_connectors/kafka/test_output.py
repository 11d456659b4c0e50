"""The records that the output and the tap write, and where they put them."""

import pytest

from pipo_lang.errors import PipoError
from pipo_sdk.testing import Destination, ServerOutputContract
from tests.pipo_connectors.kafka.producers import send_together, to_kafka, values
from tests.pipo_connectors.test_manifests import findings
from tests.support.workspace import http, until

# From Apache Kafka's own test of its murmur2.
JAVA_HASHES = {"21": -973932308, "foobar": -790332482, "a-little-bit-long-string": -985981536}


class TestContract(ServerOutputContract):
    @pytest.fixture
    def destination(self, kafka):
        topic = kafka.topic()
        return Destination(
            output=to_kafka(kafka, topic), read=lambda: values(kafka, topic), restart=kafka.restart
        )


async def test_a_record_is_keyed_and_marked_by_its_packet(workspace, kafka):
    topic = kafka.topic()
    [id] = await workspace.define(output=to_kafka(kafka, topic)).deliver({"a": 1})
    [record] = kafka.read(topic)
    assert (record.key(), record.value()) == (id.encode(), b'{"a":1}')
    assert record.headers() == [("pipo.key", id.encode())]
    assert workspace.units()[0]["result"] == {"topic": topic, "partition": 0, "offset": 0}


@pytest.mark.parametrize("compression", ["none", "zstd"])
async def test_text_is_sent_as_it_is_and_null_as_nothing(workspace, kafka, compression):
    topic, headers = kafka.topic(), {"kind": "${data.kind}", "pipo.key": "mine"}
    settings = {"key": "${data.k}", "value": "${data.v}", "headers": headers}
    workspace.define(output=to_kafka(kafka, topic, compression=compression, **settings))
    await workspace.deliver({"k": 7, "v": "é", "kind": [1]}, {"k": None, "v": None}, {"v": 1})
    assert [(each.key(), each.value(), dict(each.headers())) for each in kafka.read(topic)] == [
        (b"7", "é".encode(), {"pipo.key": b"mine", "kind": b"[1]"}),
        (None, None, {"pipo.key": b"mine"}),
    ]
    assert "with.key has no value" in workspace.units()[2]["error"]["message"]


async def test_keys_land_where_the_java_client_puts_them(workspace, kafka):
    topic = kafka.topic(partitions=23)
    await workspace.define(output=to_kafka(kafka, topic, key="${data}")).deliver(*JAVA_HASHES)
    assert {each.key().decode(): each.partition() for each in kafka.read(topic)} == {
        key: (hashed & 0x7FFFFFFF) % 23 for key, hashed in JAVA_HASHES.items()
    }


async def test_a_packet_from_kafka_keeps_its_key_and_its_keys_order(workspace, kafka):
    source, topic = kafka.topic(partitions=3), kafka.topic(partitions=5)
    keys = [b"a", "é".encode(), b"\x00\xff", b"\x00\xfe", b""]
    kafka.produce(
        source, [{"key": keys[n % 5], "value": str(n), "partition": n % 5 % 3} for n in range(200)]
    )
    reading = {
        "via": "kafka",
        "with": {"brokers": kafka.brokers, "topics": [source], "group": topic},
    }
    async with workspace.define(input=reading, output=to_kafka(kafka, topic)).running():
        await until(lambda: workspace.states() == ["delivered"] * 200)
    by_key = {}
    for record in kafka.read(topic):
        by_key.setdefault(record.key(), []).append(int(record.value()))
    assert by_key == {key: list(range(first, 200, 5)) for first, key in enumerate(keys)}


@pytest.mark.parametrize("topic", ["absent", "${env.T}", "${data.eu ? 'absent' : 'gone'}"])
async def test_a_missing_topic_refuses_the_start_and_is_not_created(workspace, kafka, topic):
    workspace.define(env=["T"], output=to_kafka(kafka, topic))
    with pytest.raises(PipoError, match="'absent' does not exist"):
        await workspace.deliver(environ={"T": "absent"})
    assert "absent" not in kafka.topics()


async def test_a_topic_that_a_packet_chooses_fails_that_packet_alone(workspace, kafka):
    one, other = kafka.topic(), kafka.topic()
    chosen = [one, "absent", other, "no spaces", "__consumer_offsets", one]
    workspace.define(input=http("ndjson"), output=to_kafka(kafka, "${data.to}", value="${data.n}"))
    async with workspace.running() as live:
        await send_together(workspace, live, [{"to": to, "n": n} for n, to in enumerate(chosen)])
    assert (values(kafka, one), values(kafka, other)) == ([0, 5], [2])
    errors = [unit["error"]["type"] for unit in workspace.units() if unit["error"]]
    assert errors == ["schema", "breach", "breach"]
    assert not {"absent", "__consumer_offsets"} & kafka.topics()


async def test_a_tap_writes_a_record_and_passes_the_data_on(workspace, kafka):
    topic = kafka.topic()
    tap = {"tap": "kafka", "with": to_kafka(kafka, topic, max_size=200)["with"]}
    packets = [{"text": "x" * (300 if n == 2 else n)} for n in range(12)]
    async with workspace.define(input=http("ndjson"), nodes={"copy": tap}).running() as live:
        await send_together(workspace, live, packets)
    del packets[2]
    assert sorted(values(kafka, topic), key=lambda each: each["text"]) == packets
    assert sorted(row["text"] for row in workspace.query()) == [each["text"] for each in packets]
    assert all(dict(each.headers())["pipo.key"].endswith(b":copy") for each in kafka.read(topic))


@pytest.mark.parametrize(
    ("settings", "key"),
    [({"topic": "a b"}, "topic"), ({"topic": "__own"}, "topic"), ({"timeout": "1ms"}, "timeout")],
)
def test_settings_that_cannot_work_fail_the_check(settings, key):
    output = {"to": "kafka", "with": {"brokers": ["a.test:1"], "topic": "t", **settings}}
    assert findings(output=output) == [("P002", f"output.with.{key}")]


def test_the_grant_names_the_topic_and_no_credential(workspace):
    login = {"username": "u", "password": "hunter2-hunter2"}
    settings = {"brokers": ["a.test:1"], "topic": "events.${data.kind}", "sasl": login}
    shown = repr(workspace.define(output={"to": "kafka", "with": settings}).plan().grants)
    assert "kafka://a.test:1/events.*" in shown
    assert "hunter2" not in shown


@pytest.mark.parametrize("step", ["output", "tap"])
async def test_packet_data_puts_no_control_character_in_a_header(workspace, kafka, step):
    topic = kafka.topic()
    output = to_kafka(kafka, topic, headers={"kind": "is ${data.kind}", "own": "a\nb"})
    tapped = {"nodes": {"copy": {"tap": "kafka", "with": output["with"]}}}
    workspace.define(**tapped if step == "tap" else {"output": output})
    await workspace.deliver(*({"kind": kind} for kind in ["a\rb", "a\nb", "\x1b[2J", "é\tb"]))
    [record] = kafka.read(topic)
    assert record.headers()[1:] == [("kind", "is é\tb".encode()), ("own", b"a\nb")]
    assert [unit["error"]["type"] for unit in workspace.units()[:3]] == ["breach"] * 3
