"""Members come and go, and so does the broker."""

from contextlib import suppress
from pathlib import Path

import pytest
import trio

from tests.pipo_connectors.kafka.reading import (
    delivered,
    figures,
    figures_until,
    numbered,
    to_lines,
)
from tests.support.workspace import Workspace, until

HEARTBEAT, UNKNOWN_MEMBER_ID, FENCED = 12, 25, 82


@pytest.fixture
def other(tmp_path):
    (tmp_path / "other").mkdir()
    return Workspace(tmp_path / "other")


def driver_threads():
    found = set()
    for name in Path("/proc/self/task").glob("*/comm"):
        with suppress(OSError):  # it has just ended
            if name.read_text().startswith("rdk:main"):
                found.add(name)
    return found


async def test_a_paused_member_hands_over_half_and_gets_it_back_when_the_other_leaves(
    workspace, other, kafka
):
    topic, count = kafka.topic(partitions=2), 6_000  # so many that both partitions are paused
    for each in (workspace, other):
        each.define(input=kafka.input(topic, session_timeout="2s"), output=to_lines())
    async with workspace.running() as first:
        await figures_until(first, lambda held: len(held) == 2)
        await first.do("pause")
        for partition in (0, 1):
            kafka.produce(topic, numbered(range(count), partition=partition))
        async with other.running() as second:
            [taken] = await figures_until(second, lambda held: held[0]["offset"] == count)
            [kept] = await figures(first)
            assert kept["partition"] != taken["partition"]
        kafka.produce(topic, numbered([count], partition=taken["partition"]))
        await figures_until(first, lambda held: len(held) == 2)
        await first.do("resume")
        await figures_until(first, lambda held: [each["lag"] for each in held] == [0, 0])
    assert delivered(other) == list(range(count))
    assert sorted(delivered(workspace)) == list(range(count + 1))


@pytest.mark.parametrize(("error", "said"), [(UNKNOWN_MEMBER_ID, "lost topic"), (FENCED, "fenced")])
async def test_a_member_that_the_group_has_dropped_joins_again_and_repeats_nothing(
    workspace, kafka, error, said
):
    before = driver_threads()
    topic = kafka.topic()
    workspace.define(input=kafka.input(topic), output=to_lines())
    async with workspace.running():
        kafka.produce(topic, ["1"])
        await until(lambda: delivered(workspace))
        kafka.mock("push_request_errors", HEARTBEAT, 1, error)
        await until(lambda: said in workspace.log())
        kafka.produce(topic, ["2"])
        await until(lambda: delivered(workspace)[1:])
    assert delivered(workspace) == [1, 2]
    await until(lambda: driver_threads() <= before)  # one that cannot close keeps a core busy


async def test_a_start_before_the_brokers_waits_for_it(workspace, kafka):
    topic = kafka.topic()
    kafka.produce(topic, ["1"])
    workspace.define(input=kafka.input(topic), output=to_lines())
    kafka.stop()
    async with workspace.running():
        await until(lambda: f"cannot reach Kafka at {kafka.address}" in workspace.log())
        kafka.start()
        await until(lambda: delivered(workspace) == [1])


async def test_an_outage_is_reported_once_and_the_driver_prints_nothing(workspace, kafka, capfd):
    topic = kafka.topic()
    workspace.define(input=kafka.input(topic), output=to_lines())
    async with workspace.running():
        await until(lambda: "assigned" in workspace.log())
        with kafka.down():
            await until(lambda: "lost" in workspace.log())
        kafka.produce(topic, ["1"])
        await until(lambda: delivered(workspace) == [1])
    assert workspace.log().count("cannot reach Kafka") == 1
    assert capfd.readouterr().err == ""


async def test_a_broker_that_answers_nothing_does_not_hold_up_a_stop(workspace, kafka):
    topic = kafka.topic()
    kafka.produce(topic, ["1"])
    workspace.define(input=kafka.input(topic, session_timeout="5m"), output=to_lines())
    async with workspace.running() as live:
        await until(lambda: delivered(workspace))
        with kafka.frozen(), trio.fail_after(20):
            live.runner.drain()
            await until(lambda: "stopped" in workspace.log())
