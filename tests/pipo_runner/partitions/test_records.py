"""A broker's records: their ids, their offsets, and what becomes of those that fail."""

import pytest
import trio

from pipo_connectors.failures import StepError
from tests.support.broker import FROM_BROKER, TO_BROKER, TOPIC, Broker
from tests.support.virtual import EPOCH_MS, Endpoint, running, to_http

FIRST = TOPIC, 0
PICKY = TO_BROKER | {"validate": ["data != 'bad'"]}


@pytest.fixture
def broker(monkeypatch):
    return Broker(2).plug_in(monkeypatch)


def refuse_letters(member, writes):
    if writes[0].is_letter:
        raise StepError("connection", "the sink is down", hint="wait")


async def rebalance(broker):
    broker.wanted[FIRST] = None
    await trio.sleep(1)
    broker.wanted[FIRST] = "one"
    await trio.sleep(1)


async def test_a_partitions_records_share_one_write_in_order(workspace, broker, autojump_clock):
    for n in range(300):
        broker.add(n, gap=n % 2)
    workspace.define(input=FROM_BROKER | {"filter": "data != 299"}, output=TO_BROKER)
    async with running(workspace):
        await trio.sleep(1)
    assert (broker.written, len(broker.groups)) == (list(range(299)), 1)
    assert broker.offsets == [450, 0]


async def test_meta_says_where_a_record_came_from(workspace, broker, autojump_clock):
    broker.add(1, 1, key="é".encode(), gap=7)
    broker.add(2, 1, key=b"\xff")
    fields = ("topic", "partition", "offset", "record_key", "record_key_base64")
    data = "${[" + ", ".join(f"default(meta.{field}, 0)" for field in fields) + "]}"
    nodes = {"where": {"transform": "map", "with": {"data": data}}}
    async with running(workspace.define(input=FROM_BROKER, nodes=nodes, output=TO_BROKER)):
        await trio.sleep(1)
    assert broker.written == [[TOPIC, 1, 7, "é", 0], [TOPIC, 1, 8, "\\xff", "/w=="]]


async def test_a_settled_record_is_skipped_but_not_that_of_a_new_topic(
    workspace, broker, autojump_clock
):
    broker.add("a", timestamp=None)
    broker.add("b", timestamp=None)
    workspace.define(input=FROM_BROKER, output=TO_BROKER)
    for _ in range(2):
        broker.committed[FIRST] = 0
        async with running(workspace):
            await trio.sleep(1)
        assert (broker.written, broker.offsets) == (["a", "b"], [2, 0])
    broker.logs[FIRST], broker.committed[FIRST] = [], 0
    broker.add("c", timestamp=None)
    async with running(workspace):
        await trio.sleep(1)
    assert broker.written == ["a", "b", "c"]


async def test_records_are_listed_by_arrival_whatever_their_times(
    workspace, broker, autojump_clock
):
    workspace.define(input=FROM_BROKER, output=TO_BROKER)
    async with running(workspace):
        for n, timestamp in enumerate((2**47, None, 5)):
            broker.add(n, n % 2, timestamp=timestamp)
            await trio.sleep(10)
    async with running(workspace) as live:
        pushed = await live.push("later")

        async def listed(**which):
            page = await live.do("packets", preview=True, **which)
            return [packet["preview"] for packet in page["packets"]]

        ids = [unit["id"] for unit in workspace.units()]
        assert pushed.startswith("01")
        assert await listed(since=str(EPOCH_MS + 5_000), until=str(EPOCH_MS + 25_000)) == ["2", "1"]
        assert await listed(after=ids[2]) == ["1", "0"]
        assert await listed(search=ids[0][:10]) == ["2", "0"]


@pytest.mark.parametrize("value", ["bad", "invalid", b"\xff"])
async def test_without_a_sink_a_failure_blocks_only_its_partition(
    workspace, broker, autojump_clock, value
):
    for each in ("a", value, "b"):
        broker.add(each)
    workspace.define(input=FROM_BROKER | {"validate": ["data != 'invalid'"]}, output=PICKY)
    async with running(workspace) as live:
        await trio.sleep(1)
        broker.add("left at the broker")
        broker.add("other", 1)
        await trio.sleep(1)
        assert (broker.written, broker.offsets) == (["a", "other"], [1, 1])
        held = (await live.do("status"))["partitions"]
        figures = [(each["lag"], each["unsettled"], each["blocked"]) for each in held]
        assert figures == [(3, 2, True), (0, 0, False)]
        (id,) = [unit["id"] for unit in workspace.units() if unit["state"] == "blocked"]
        await live.do("resolve", ids=[id], action="retry")
        await trio.sleep(1)
        assert (workspace.states().count("blocked"), broker.offsets) == (1, [1, 1])
        await live.do("resolve", ids=[id], action="dead_letter" if value == "bad" else "drop")
        await trio.sleep(1)
    assert (broker.written[2:], broker.offsets) == (["b", "left at the broker"], [4, 1])


async def test_an_author_can_choose_the_local_queue(workspace, broker, autojump_clock):
    broker.add("bad")
    output = PICKY | {"on_invalid": {"then": "dead_letter"}}
    async with running(workspace.define(input=FROM_BROKER, output=output)):
        await trio.sleep(1)
    assert (workspace.states(), broker.offsets) == (["dead_lettered"], [1, 0])


async def test_a_letter_has_the_original_bytes_and_the_journal_no_secret(
    workspace, broker, autojump_clock
):
    secret = "hunter2hunter2"
    record = broker.add(b"\xff\0" + secret.encode(), key=b"\x80", headers=[("a", None), ("a", b"")])
    broker.before_write = refuse_letters
    secrets = {"token": "env:TOKEN"}
    workspace.define(input=FROM_BROKER, output=TO_BROKER, dead_letter=TO_BROKER, secrets=secrets)
    async with running(workspace, environ={"TOKEN": secret}):
        await trio.sleep(3)
        assert broker.offsets == [0, 0]
        broker.before_write = lambda member, writes: None
        await trio.sleep(10)
    assert (broker.originals, broker.offsets) == ([record], [1, 0])
    assert broker.letters[0].record["error"]["type"] == "decode"
    assert secret.encode() not in workspace.journal.read_bytes()


async def test_a_record_whose_letter_is_unsent_is_discarded_whole(
    workspace, broker, autojump_clock
):
    broker.add("bad")
    broker.before_write = refuse_letters
    input = FROM_BROKER | {"dedupe": {"key": "data", "for": "1h"}}
    async with running(workspace.define(input=input, output=PICKY, dead_letter=TO_BROKER)) as live:
        await trio.sleep(1)
        assert workspace.states() == ["dead_lettered", "writing"]
        broker.wanted[FIRST] = None
        await trio.sleep(1)
        stats = (await live.do("status"))["stats"]
        assert (workspace.states(), stats["accepted"], stats["dead_lettered"]) == ([], 0, 0)
        broker.before_write = lambda member, writes: None
        await rebalance(broker)
    assert (len(broker.letters), broker.offsets) == (1, [1, 0])


async def test_a_replay_outlives_a_revoke_and_a_restart(workspace, broker, autojump_clock):
    record = broker.add("bad")
    workspace.define(input=FROM_BROKER, output=PICKY, dead_letter=TO_BROKER)
    async with running(workspace) as live:
        await trio.sleep(1)
        await live.do("pause")
        await live.do("replay", ids=[workspace.units()[0]["id"]])
        await rebalance(broker)
    async with running(workspace) as live:
        await live.do("resume")
        await trio.sleep(1)
    assert broker.originals == [record, record]


@pytest.mark.parametrize("takes", [2, 25])
async def test_a_revoke_lets_the_running_attempt_end_and_starts_no_other(
    workspace, broker, autojump_clock, takes
):
    for n in range(3):
        broker.add(n)
    endpoint = Endpoint(takes=takes)
    async with running(workspace.define(input=FROM_BROKER, output=to_http()), endpoint):
        await trio.sleep(1)
        broker.wanted[FIRST] = None
        await trio.sleep(11)
        assert (FIRST in broker.holders, endpoint.data) == (False, [0])
        assert broker.offsets == [takes < 10, 0]
        broker.wanted[FIRST] = "one"
        await trio.sleep(100)
    assert (endpoint.data, broker.offsets) == ([0, 1, 2], [3, 0])


async def test_a_drain_commits_what_it_finishes_and_takes_no_more(
    workspace, broker, autojump_clock
):
    for n in range(3):
        broker.add(n)
    workspace.define(input=FROM_BROKER, output=to_http())
    async with running(workspace, Endpoint(takes=2)) as live:
        await trio.sleep(1)
        live.runner.drain()
        broker.add("late")
    assert (workspace.states(), broker.offsets) == (["delivered"] * 3, [3, 0])


async def test_a_stuck_partition_takes_only_its_share_of_the_buffer(
    workspace, broker, autojump_clock
):
    for n in range(50):
        broker.add("stuck")
        broker.add(n, 1)
    endpoint = Endpoint(lambda seen: 400 if seen.data == "stuck" else 200)
    output = to_http(on_error={"retry": "forever", "delay": "1m"})
    workspace.define(input=FROM_BROKER, output=output, buffer={"max": 10})
    async with running(workspace, endpoint):
        await trio.sleep(20)
    assert (broker.offsets, len(workspace.states())) == ([0, 50], 55)
