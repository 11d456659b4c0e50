"""What `dead_letter: {to: kafka}` writes."""

import pytest

from tests.pipo_connectors.kafka.producers import answer_writes, to_kafka
from tests.pipo_connectors.test_manifests import findings
from tests.support.workspace import TO_SQLITE, until

REFUSING = TO_SQLITE | {"validate": ["data.ok"], "on_invalid": {"message": "${data.why}"}}


@pytest.fixture
def letter_for(workspace, kafka):
    async def run(record, **settings):
        source, letters = kafka.topic(partitions=2), kafka.topic()
        kafka.produce(source, [{"partition": 1, "timestamp": 1_700_000_000_000, **record}])
        reading = {"brokers": kafka.brokers, "topics": [source], "group": source, "parse": "json"}
        workspace.define(
            input={"via": "kafka", "with": reading},
            output=REFUSING,
            dead_letter=to_kafka(kafka, letters, **settings),
        )
        async with workspace.running():
            await until(lambda: "delivered" in workspace.states())
        [letter] = kafka.read(letters)
        return source, letter

    return run


async def test_a_letter_is_the_original_with_the_facts_of_its_failure(letter_for):
    value = b'{ "why" : "%s" }' % (b"x" * 1001)
    own = [("raw", b"\xff"), ("twice", b"1"), ("twice", None)]
    source, letter = await letter_for({"key": b"\xfe\x00", "value": value, "headers": own})
    assert (letter.key(), letter.value()) == (b"\xfe\x00", value)
    assert letter.headers() == [
        *own,
        ("pipo.dlq.source.topic", source.encode()),
        ("pipo.dlq.source.partition", b"1"),
        ("pipo.dlq.source.offset", b"0"),
        ("pipo.dlq.source.timestamp", b"1700000000000"),
        ("pipo.dlq.exception.type", b"output.invalid"),
        ("pipo.dlq.exception.message", b"x" * 997 + b"..."),
        ("pipo.dlq.attempts", b"1"),
    ]
    assert letter.timestamp()[1] > 1_700_000_000_000


@pytest.mark.parametrize("value", [b"\xff{not json", None])
async def test_bytes_that_did_not_decode_and_tombstones_are_kept(letter_for, value):
    _, letter = await letter_for({"value": value})
    assert (letter.key(), letter.value()) == (None, value)


async def test_a_repeat_failure_replaces_the_earlier_facts(letter_for):
    earlier = [("pipo.dlq.attempts", b"9"), ("pipo.dlq.gone", b"1"), ("kept", b"1")]
    _, letter = await letter_for({"value": b"{}", "headers": earlier})
    assert [each for each in letter.headers() if each[0] in dict(earlier)] == [
        ("kept", b"1"),
        ("pipo.dlq.attempts", b"1"),
    ]


@pytest.mark.parametrize(
    ("headers", "expected"),
    [({"at": "${data.error.node}"}, [("kept", b"1"), ("at", b"output")]), ({}, None)],
)
async def test_own_headers_replace_the_set(letter_for, headers, expected):
    earlier = [("pipo.dlq.attempts", b"9"), ("at", b"old"), ("kept", b"1")]
    _, letter = await letter_for({"value": b"{}", "headers": earlier}, headers=headers)
    assert letter.headers() == (expected or earlier[1:])


@pytest.mark.parametrize(
    ("settings", "name"),
    [({}, "pipo.dlq.exception.message"), ({"headers": {"why": "${data.data.why}"}}, "why")],
)
async def test_only_the_originals_headers_hold_raw_control_characters(letter_for, settings, name):
    record = {"value": rb'{"why": "a\r\n\u001b[2J"}', "headers": [("raw", b"\r\n\x1b")]}
    _, letter = await letter_for(record, **settings)
    headers = dict(letter.headers())
    assert (headers["raw"], headers[name]) == (b"\r\n\x1b", rb"a\r\n\x1b[2J")


async def test_a_packet_from_another_input_is_sent_as_json_until_it_is_written(workspace, kafka):
    letters, data = kafka.topic(), {"why": "no", "big": "x" * (1 << 20)}
    answer_writes(kafka, "MSG_SIZE_TOO_LARGE")
    workspace.define(output=REFUSING, dead_letter=to_kafka(kafka, letters))
    async with workspace.running() as live:
        id = await live.accept(data)
        await until(lambda: workspace.states() == ["dead_lettered", "delivered"])
    [letter] = kafka.read(letters)
    assert (letter.key(), letter.value()[:20]) == (id.encode(), b'{"why":"no","big":"x')
    headers = dict(letter.headers())
    assert (headers["pipo.key"], headers["pipo.dlq.source.input"]) == (id.encode(), b"input")
    assert headers["pipo.dlq.exception.message"] == b"no"


def test_letters_to_kafka_take_no_dedupe():
    sink = {"to": "kafka", "with": {"brokers": ["a.test:1"], "topic": "t"}}
    assert findings(dead_letter=sink) == []
    [(_, place)] = findings(dead_letter=sink | {"dedupe": {"key": "data.error.code", "for": "1h"}})
    assert place == "dead_letter.dedupe"
