"""`rate` on each kind of step."""

from collections import Counter

import pytest
import trio

from tests.pipo_runner.errors.scenes import ASK, TAP, about, apply, run_for, stats
from tests.support.virtual import PUSH, Endpoint, running, to_http
from tests.support.workspace import to_file, to_sqlite


def busiest(endpoint, seconds=1):
    """The most requests in any stretch of that length."""
    times = [seen.at for seen in endpoint.seen]
    return max(sum(start <= at < start + seconds for at in times) for start in times)


async def delivered_each_second(workspace, packets, seconds):
    async with running(workspace) as live:
        await live.offer({"n": n} for n in range(packets))
        counts = []
        for second in range(seconds):
            await trio.sleep_until(second + 0.5)
            counts.append((await stats(live))["delivered"])
    return counts


@pytest.mark.parametrize("takes", [0, 0.3])
@pytest.mark.parametrize("step", ["tap", "transform", "output"])
async def test_calls_start_at_once_and_keep_to_the_rate_retries_included(
    workspace, autojump_clock, step, takes
):
    tries = Counter()

    def every_fourth_fails_twice(seen):
        tries[seen.data] += 1
        return 500 if seen.data % 4 == 0 and tries[seen.data] <= 2 else 200

    endpoint, limit = Endpoint(every_fourth_fails_twice, takes=takes), {"rate": "2/s"}
    node = {"tap": TAP, "transform": ASK}.get(step)
    keys = {"nodes": {"n": node | limit}} if node else {}
    output = to_file() if node else to_http(**limit)
    workspace.define(input=PUSH, errors={"retry": 2, "delay": "100ms"}, output=output, **keys)
    await run_for(22, workspace, endpoint, *range(20))

    assert (endpoint.seen[0].at, busiest(endpoint), len(endpoint.seen)) == (about(0), 2, 30)
    assert endpoint.seen[-1].at < 15 * (1 + takes)
    assert workspace.states() == ["delivered"] * 20


@pytest.mark.parametrize(("rate", "period"), [("2/m", 60), ("2/h", 3600)])
async def test_a_rate_may_be_by_the_minute_or_the_hour(workspace, autojump_clock, rate, period):
    workspace.define(input=PUSH, output=to_http(rate=rate))
    await run_for(period + 1, workspace, endpoint := Endpoint(), 1, 2, 3)
    assert [seen.at for seen in endpoint.seen] == about([0, 0, period])


@pytest.mark.parametrize(
    "node",
    [{"transform": "map", "with": {"data": "${data}"}}, {"filter": "true"}, {"tap": "log"}],
    ids=["map", "filter", "log"],
)
async def test_a_pure_node_keeps_to_its_rate(workspace, autojump_clock, node):
    workspace.define(input=PUSH, nodes={"n": node | {"rate": "3/s"}})
    assert await delivered_each_second(workspace, 10, 4) == [3, 6, 9, 10]


@pytest.mark.parametrize("output", [to_sqlite(), to_file()], ids=["sqlite", "file"])
async def test_each_packet_of_a_group_write_counts(workspace, autojump_clock, output):
    workspace.define(input=PUSH, output=output | {"rate": "3/s"})
    assert await delivered_each_second(workspace, 10, 4) == [3, 6, 9, 10]


async def test_a_lane_is_not_written_in_groups_beyond_the_rate(workspace, autojump_clock):
    workspace.define(input=PUSH, order_by="1", output=to_sqlite() | {"rate": "3/s"})
    assert await delivered_each_second(workspace, 10, 4) == [3, 6, 9, 10]


async def test_a_batch_is_one_attempt(workspace, autojump_clock):
    workspace.define(input=PUSH, output=to_sqlite() | {"rate": "1/s", "batch": {"size": 4}})
    assert await delivered_each_second(workspace, 12, 3) == [4, 8, 12]


async def test_waiting_for_a_rate_holds_no_worker(workspace, autojump_clock):
    nodes = {
        "kind": {"route": {"slow": "data > 0", "quick": "else"}},
        "limited": TAP | {"from": "kind.slow", "rate": "1/m"},
    }
    output = to_http() | {"from": ["limited", "kind.quick"]}
    workspace.define(input=PUSH, concurrency=2, nodes=nodes, output=output)
    await run_for(1, workspace, endpoint := Endpoint(), *range(1, 11), 0)
    assert [seen.at for seen in endpoint.seen if seen.data == 0] == about([0])


async def test_two_versions_share_one_rate(workspace, autojump_clock):
    workspace.define(input=PUSH, output=to_http(rate="2/s"))
    async with running(workspace, endpoint := Endpoint()) as live:
        await live.offer(range(6))
        await apply(live, workspace.define(input=PUSH, output=to_http(rate="2/s"), errors={}))
        await live.offer(range(6))
        await trio.sleep(7)
    assert (busiest(endpoint), len(endpoint.seen)) == (2, 12)
