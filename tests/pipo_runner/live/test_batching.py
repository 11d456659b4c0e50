import pytest
import trio

from tests.pipo_runner.live.operating.asking import (
    call,
    ending_by,
    journaled,
    push_each,
    settle,
    times,
)
from tests.support.virtual import PUSH, Endpoint, running
from tests.support.workspace import to_file, to_sqlite


def define(workspace, size=3, within="1h", output=None, **keys):
    batch = {"size": size} | ({"within": within} if within else {})
    workspace.define(input=PUSH, output=(output or to_sqlite()) | {"batch": batch}, **keys)


def numbered(*numbers):
    return [{"n": n} for n in numbers]


def flushes(workspace):
    """For each written unit, how many were written with it."""
    return [event.detail["batch"] for event in journaled(workspace, "output.written")]


async def test_a_batch_is_written_once_it_is_full(workspace, autojump_clock):
    define(workspace)
    async with running(workspace) as live:
        await push_each(live, *numbered(1, 2))
        assert [(u["state"], u["cursor"]) for u in workspace.units()] == [("writing", "$batch")] * 2
        await push_each(live, *numbered(3, 4))
        assert [row["n"] for row in workspace.query()] == [1, 2, 3]
        assert workspace.states() == ["delivered"] * 3 + ["writing"]
    assert flushes(workspace) == [3, 3, 3, 1]


@pytest.mark.parametrize(("within", "seconds"), [("10s", 10), (None, 1)])
async def test_within_counts_from_the_first_packet(workspace, autojump_clock, within, seconds):
    define(workspace, size=9, within=within)
    async with running(workspace) as live:
        for _ in range(4):
            await live.push({})
            await trio.sleep(seconds * 0.7)
        await trio.sleep(seconds)
    expected = [seconds * factor for factor in (1, 1, 2.4, 2.4)]
    assert times(workspace, "output.written") == pytest.approx(expected, abs=0.05)


async def test_a_backlog_is_cut_into_batches_of_that_size(workspace, autojump_clock):
    define(workspace, size=4)
    async with running(workspace) as live:
        await live.do("pause")
        await live.offer(numbered(*range(10)))
        await live.do("resume")
        await settle()
        assert flushes(workspace) == [4] * 8


async def test_a_batch_counts_copies(workspace, autojump_clock):
    output = to_sqlite() | {"from": ["input", "a"]}
    define(workspace, size=2, nodes={"a": {"filter": "true"}}, output=output)
    async with running(workspace) as live:
        await push_each(live, {})
        assert flushes(workspace) == [2, 2]


async def test_a_failing_batch_is_halved_until_the_bad_packet_retries_alone(
    workspace, autojump_clock
):
    workspace.query("create table rows (packet_id primary key, n)")
    define(workspace, size=5, output=to_sqlite(create=False) | {"on_error": {"retry": 1}})
    async with running(workspace) as live:
        await push_each(live, *numbered(1, 2), {"no_such_column": 3}, *numbered(4, 5))
        await trio.sleep(60)
    splits = journaled(workspace, "output.batch_split")
    assert [(each.detail["size"], each.detail["into"]) for each in splits] == [
        (5, [3, 2]),
        (3, [2, 1]),
    ]
    ended = [each.at for each in splits] + times(workspace, "packet.dead_lettered")
    assert ended == pytest.approx([0, 0, 1], abs=0.05)
    assert workspace.states() == ["delivered"] * 2 + ["dead_lettered"] + ["delivered"] * 2
    assert sorted(row["n"] for row in workspace.query()) == [1, 2, 4, 5]


async def test_a_batch_that_succeeds_on_a_retry_stays_whole(workspace, autojump_clock):
    define(workspace, output=to_sqlite(create=False) | {"on_error": {"retry": 1}})
    async with running(workspace) as live:
        await push_each(live, *numbered(1, 2, 3))
        workspace.query("create table rows (packet_id primary key, n)")
        await trio.sleep(2)
        assert flushes(workspace) == [3] * 3


async def test_only_the_lone_bad_packet_gets_the_policys_then(workspace, autojump_clock):
    workspace.query("create table rows (packet_id primary key, n check (n != 2))")
    output = to_sqlite(create=False) | {"on_error": {"then": "agent"}}
    define(workspace, output=output, agent={"control": True})
    async with running(workspace) as live:
        await push_each(live, *numbered(1, 2, 3))
    assert workspace.states() == ["delivered", "escalated", "delivered"]
    assert workspace.units()[1]["cursor"] == "$output"


async def test_an_invalid_packet_never_joins_a_batch(workspace, autojump_clock):
    define(workspace, size=2, output=to_sqlite() | {"validate": ["data.n > 0"]})
    async with running(workspace) as live:
        await push_each(live, *numbered(1, -1))
        assert workspace.states() == ["writing", "dead_lettered"]
        await push_each(live, *numbered(2))
        assert flushes(workspace) == [2, 2]


async def test_each_member_has_its_own_check(workspace, autojump_clock):
    where = {"packet_id": "${meta.packet_id}", "n": 1}
    check = {"check": "record_exists", "with": {"where": where}, "within": "1s"}
    define(workspace, size=2, delivered=check)
    async with running(workspace) as live:
        await push_each(live, *numbered(1, 2))
        await trio.sleep(2)
    assert workspace.states() == ["delivered", "dead_lettered"]


@pytest.mark.parametrize("op", ["pause", "stop", "drain"])
async def test_a_partial_batch_is_flushed_at_once_by(workspace, autojump_clock, op):
    define(workspace, output=to_file(format="text"))
    async with running(workspace) as live:
        await push_each(live, 1, 2)
        await live.do(op)
        await settle()
        assert workspace.text() == "1\n2\n"
    async with running(workspace) as live:
        await live.do("resume")
    assert (workspace.text(), workspace.states()) == ("1\n2\n", ["delivered"] * 2)


async def test_a_drain_holds_no_packet_back_for_a_later_one(workspace, autojump_clock):
    define(workspace, nodes={"slow": call("slow")})
    async with running(workspace, Endpoint(takes=10)) as live:
        await live.push({})
        await trio.sleep(11)
        await live.push({})
    assert times(workspace, "output.written") == pytest.approx([11, 21], abs=0.2)


async def test_after_a_crash_the_wait_starts_again_and_validation_does_not(
    workspace, autojump_clock
):
    fresh = ["now() - meta.received_at < 1000"]
    define(workspace, within="10s", output=to_sqlite() | {"validate": fresh})
    async with ending_by("crash", workspace) as live:
        await push_each(live, *numbered(1, 2))
        await trio.sleep_until(8)
    async with running(workspace):
        await trio.sleep(20)
    assert times(workspace, "output.written") == pytest.approx([18, 18], abs=0.05)
    assert workspace.states() == ["delivered"] * 2


async def test_versions_do_not_share_a_batch(workspace, autojump_clock):
    define(workspace, size=2)
    async with ending_by("crash", workspace) as live:
        await push_each(live, {"n": 1})
    define(workspace, size=2, output=to_sqlite(table="newer"))
    async with running(workspace) as live:
        await push_each(live, {"n": 2})
        assert workspace.states() == ["writing"] * 2
    assert workspace.query("select n from rows union all select -n from newer") == numbered(1, -2)
