"""One runner reads a topic."""

import json

import pytest

from tests.pipo_connectors.kafka.reading import delivered, figures_until, numbered, to_lines
from tests.support.workspace import until

REFUSES_STOP = {
    "step": {"transform": "map", "with": {"data": "${data == 'stop' ? iso(data) : data}"}}
}
WITH_META = {
    "step": {
        "transform": "map",
        "with": {"data": ["${data}", "${meta.record_key}", "${meta.partition}", "${meta.offset}"]},
    }
}


async def read_all(workspace, count):
    async with workspace.running():
        await until(lambda: len(delivered(workspace)) >= count)
    return delivered(workspace)


async def test_records_arrive_with_their_place_and_a_stop_commits_them(workspace, kafka):
    topic = kafka.topic(partitions=2)
    records = [
        {"key": "a", "value": '{"id": 9007199254740993}'},
        {"key": "a", "value": None},
        {"key": b"\xff\x01", "value": "3"},
        {"value": '"x"'},
    ]
    kafka.produce(topic, [record | {"partition": 1} for record in records])
    # With this, the timed commits are a second apart.
    reading = kafka.input(topic, session_timeout="45s")
    workspace.define(input=reading, nodes=WITH_META, output=to_lines())
    assert await read_all(workspace, 4) == [
        [{"id": 9007199254740993}, "a", 1, 0],
        [None, "a", 1, 1],
        [3, "\\xff\x01", 1, 2],
        ["x", None, 1, 3],
    ]
    assert kafka.committed(topic, topic)[1] == 4


@pytest.mark.parametrize(
    ("parse", "values", "data"),
    [
        ("text", ["1", "é", ""], ["1", "é", ""]),
        ("auto", ["1", "one", b"\xff"], [1, "one", {"base64": "/w==", "size": 1}]),
        ("bytes", ["1", None], [{"base64": "MQ==", "size": 1}, None]),
    ],
)
async def test_parse_says_how_a_value_is_read(workspace, kafka, parse, values, data):
    topic = kafka.topic()
    kafka.produce(topic, values)
    workspace.define(input=kafka.input(topic, parse=parse), output=to_lines())
    assert await read_all(workspace, len(data)) == data


async def test_what_does_not_decode_goes_to_the_sink_and_the_rest_goes_on(workspace, kafka):
    topic = kafka.topic()
    poison = [b"\xff{", "", '{"t":NaN}', "[" * 100_000, b"\0\0\0\0\7avro"]
    kafka.produce(topic, [*poison, "2"])
    workspace.define(input=kafka.input(topic), output=to_lines(), dead_letter=to_lines("dead"))
    assert await read_all(workspace, 1) == [2]
    errors = [letter["error"]["message"] for letter in delivered(workspace, "dead")]
    assert len(errors) == 5
    assert "schema registry" in errors[4]
    assert kafka.committed(topic, topic) == [6]


async def test_from_end_skips_only_what_was_there_at_the_first_start(workspace, kafka):
    topic = kafka.topic(partitions=2)
    kafka.produce(topic, numbered([1], partition=0))
    workspace.define(input=kafka.input(topic, from_="end"), output=to_lines())
    async with workspace.running():
        await until(lambda: "assigned" in workspace.log())
    kafka.produce(topic, numbered([2], partition=0) + numbered([3], partition=1))
    assert sorted(await read_all(workspace, 2)) == [2, 3]


async def test_records_that_expired_unread_are_reported_and_the_rest_is_read(workspace, kafka):
    topic = kafka.topic()
    kafka.produce(topic, ["0"])
    workspace.define(input=kafka.input(topic), output=to_lines())
    await read_all(workspace, 1)
    for number in "123":
        kafka.produce(topic, [number])
    kafka.mock("partition_delete_records", topic, 0, 3)
    assert await read_all(workspace, 2) == [0, 3]
    assert f"{topic}[0] no longer has offset 1" in workspace.log()


async def test_a_blocked_partition_shows_its_lag_while_the_other_flows(workspace, kafka):
    topic = kafka.topic(partitions=2)
    kafka.produce(topic, numbered([0, "stop", *range(2, 20_000)], partition=0))
    workspace.define(input=kafka.input(topic), nodes=REFUSES_STOP, output=to_lines())
    async with workspace.running() as live:
        await figures_until(live, lambda each: each[0]["blocked"])
        kafka.produce(topic, numbered([-1], partition=0) + numbered(range(1, 50), partition=1))
        await figures_until(live, lambda each: [p["lag"] for p in each] == [20_000, 0])
        await until(lambda: kafka.committed(topic, topic) == [1, 49])
    assert delivered(workspace) == list(range(50))


async def test_a_pause_keeps_the_membership_and_leaves_the_backlog_at_the_broker(workspace, kafka):
    topic, numbers = kafka.topic(), list(range(8_000))
    workspace.define(input=kafka.input(topic, session_timeout="45s"), output=to_lines())
    async with workspace.running() as live:
        kafka.produce(topic, numbered(numbers[:1]))
        await until(lambda: delivered(workspace))
        await live.do("pause")
        kafka.produce(topic, numbered(numbers[1:]))
        await figures_until(live, lambda each: each[0]["lag"] == len(numbers) - 1)
        assert len(workspace.units()) == 1
        await live.do("resume")
        await figures_until(live, lambda each: each[0]["offset"] == len(numbers))
    assert delivered(workspace) == numbers
    assert workspace.log().count("assigned") == 1


async def test_large_records_pass_through_pauses_in_order(workspace, kafka):
    topic = kafka.topic()
    kafka.produce(topic, [json.dumps([n, "x" * 400_000]) for n in range(10)])
    first = {"step": {"transform": "map", "with": {"data": "${data[0]}"}}}
    slowly = to_lines() | {"rate": "8/s"}
    workspace.define(input=kafka.input(topic), buffer={"max": 1}, nodes=first, output=slowly)
    assert await read_all(workspace, 10) == list(range(10))
