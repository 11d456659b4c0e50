"""Groups that fail in part, and brokers that refuse, vanish or fall silent."""

import pytest
import trio

from pipo_connectors.failures import StepError
from pipo_connectors.kafka.producing import Producing
from pipo_runner.operations.handling import perform
from tests.pipo_connectors.kafka.producers import answer_writes, send_together, to_kafka, values
from tests.support.workspace import http, until

PATIENT = {"retry": "forever", "delay": "10ms"}


def failures(workspace):
    return [unit["error"] for unit in workspace.units() if unit["state"] == "dead_lettered"]


async def test_a_record_that_is_too_large_fails_alone_and_is_not_retried(workspace, kafka):
    topic = kafka.topic()
    workspace.define(input=http("ndjson"), output=to_kafka(kafka, topic) | {"on_error": PATIENT})
    async with workspace.running() as live:
        await send_together(workspace, live, [0, 1, 2, ["x" * (1 << 20)], 4, 5])
    assert values(kafka, topic) == [0, 1, 2, 4, 5]
    [error] = failures(workspace)
    assert (error["type"], error["attempts"]) == ("too_large", 1)
    assert "max_size" in error["hint"]


async def test_a_batch_that_the_broker_refuses_is_halved_down_to_its_culprit(workspace, kafka):
    topic = kafka.topic()
    workspace.define(input=http("ndjson"), output=to_kafka(kafka, topic) | {"on_error": PATIENT})
    async with workspace.running() as live:
        # As it would answer for 0-3, 0-1, 0 and 1, if 1 were over the topic's limit.
        too_large = "MSG_SIZE_TOO_LARGE"
        answer_writes(kafka, too_large, too_large, "NO_ERROR", too_large)
        await send_together(workspace, live, range(4))
    assert values(kafka, topic) == [0, 2, 3]
    assert [error["type"] for error in failures(workspace)] == ["constraint"]


async def test_nothing_overtakes_a_refused_batch_in_a_group_of_several(workspace, kafka):
    topic = kafka.topic()
    output = to_kafka(kafka, topic, key="one") | {"batch": {"size": 6, "within": "10s"}}
    workspace.define(input=http("ndjson"), concurrency=1, output=output)
    async with workspace.running() as live:
        answer_writes(kafka, "MSG_SIZE_TOO_LARGE")
        await send_together(workspace, live, [[n, "x" * 300_000] for n in range(6)])
    assert [n for n, _ in values(kafka, topic)] == list(range(6))


async def test_the_part_of_a_group_that_landed_is_neither_sent_again_nor_charged(workspace, kafka):
    working, stuck = kafka.topic(), kafka.topic()
    kafka.mock("partition_set_leader", stuck, 0, -1)
    output = to_kafka(kafka, "${data.to}", value="${data.n}", timeout="500ms")
    async with workspace.define(input=http("ndjson"), output=output).running() as live:
        topics = [working, stuck, working, working]
        await send_together(workspace, live, [{"to": to, "n": n} for n, to in enumerate(topics)])
    assert values(kafka, working) == [0, 2, 3]
    assert workspace.states() == ["delivered", "dead_lettered", "delivered", "delivered"]
    assert failures(workspace)[0]["type"] == "timeout"


async def test_a_record_that_overtook_one_of_its_key_is_sent_again(workspace, kafka, monkeypatch):
    produce, losses = Producing.produce, [StepError("timeout", "lost", hint="")]

    def lose_the_first_once(self, records):
        return [losses.pop(), *produce(self, records[1:])] if losses else produce(self, records)

    monkeypatch.setattr(Producing, "produce", lose_the_first_once)
    topic = kafka.topic()
    output = to_kafka(kafka, topic, key="${data[0]}") | {"on_error": PATIENT}
    async with workspace.define(
        input=http("ndjson"), concurrency=1, output=output
    ).running() as live:
        await send_together(workspace, live, ["a1", "b1", "a2"])
    assert [each.value() for each in kafka.read(topic)] == [b"b1", b"a2", b"a1", b"a2"]


async def test_a_passing_fault_costs_no_attempt_and_no_repeat(workspace, kafka):
    topic = kafka.topic()
    async with workspace.define(
        input=http("ndjson"), output=to_kafka(kafka, topic)
    ).running() as live:
        answer_writes(kafka, "NOT_ENOUGH_REPLICAS", "NOT_LEADER_FOR_PARTITION")
        await send_together(workspace, live, range(50))
    assert values(kafka, topic) == list(range(50))


async def test_a_producer_that_is_beyond_repair_is_replaced(workspace, kafka):
    topic = kafka.topic()
    workspace.define(input=http("ndjson"), output=to_kafka(kafka, topic) | {"on_error": PATIENT})
    async with workspace.running() as live:
        answer_writes(kafka, "OUT_OF_ORDER_SEQUENCE_NUMBER")
        await send_together(workspace, live, [0])
        await send_together(workspace, live, [1])
    assert values(kafka, topic) == [0, 1]
    assert [type for type, _, _ in workspace.events(1) if "retry" in type]


async def test_a_record_that_lands_after_its_timeout_is_known_by_its_header(workspace, kafka):
    topic = kafka.topic()
    output = to_kafka(kafka, topic, timeout="500ms") | {"on_error": PATIENT}
    async with workspace.define(output=output, concurrency=1).running() as live:
        ids = [await live.accept(0)]
        await until(lambda: workspace.states() == ["delivered"])
        with kafka.frozen():
            ids += [await live.accept(1), await live.accept(2)]
            await until(lambda: workspace.units()[1]["attempts"])
        await until(lambda: workspace.states() == ["delivered"] * 3)
    firsts = {dict(each.headers())["pipo.key"].decode(): each.value() for each in kafka.read(topic)}
    assert list(firsts.items()) == list(zip(ids, [b"0", b"1", b"2"], strict=True))


async def test_a_broker_that_is_down_is_named_and_used_once_it_is_back(workspace, kafka, capfd):
    topic = kafka.topic()
    later = {"rules": [{"when": "data == 1", "retry": "forever"}]}
    output = to_kafka(kafka, topic, timeout="500ms") | {"on_error": later}
    async with workspace.define(input=http("ndjson"), output=output).running() as live:
        with kafka.down():
            await send_together(workspace, live, [0])
        await send_together(workspace, live, [1])
    [error] = failures(workspace)
    assert error["type"] == "connection"
    assert kafka.address in error["message"]
    assert values(kafka, topic) == [1]
    assert not capfd.readouterr().err


async def test_a_topic_found_missing_after_the_start_counts_as_an_outage(workspace, kafka):
    workspace.define(input=http("ndjson"), output=to_kafka(kafka, "absent"))
    kafka.stop()
    async with workspace.running() as live:
        kafka.start()
        await live.post(content="1\n" * 100)
        await until(lambda: "step.outage" in [event[0] for event in workspace.events(None)])
    assert len(failures(workspace)) < 50
    assert "'absent' does not exist" in failures(workspace)[0]["message"]


@pytest.mark.parametrize("step", ["output", "tap"])
async def test_a_silent_broker_does_not_hold_up_a_stop(workspace, kafka, step, monkeypatch):
    produce, calls = Producing.produce, []
    monkeypatch.setattr(Producing, "produce", lambda *given: calls.append(1) or produce(*given))
    output = to_kafka(kafka, kafka.topic(), timeout="45s")
    tapped = {"nodes": {"copy": {"tap": "kafka", "with": output["with"]}}}
    workspace.define(**tapped if step == "tap" else {"output": output})
    with trio.fail_after(30), workspace.assembled() as runner, kafka.frozen():
        async with trio.open_nursery() as nursery:
            await nursery.start(runner.run)
            await perform(runner.handlers, "push", {"data": 1})
            await until(lambda: calls)
            await perform(runner.handlers, "stop", {})
    assert workspace.states() in (["writing"], ["processing"])
