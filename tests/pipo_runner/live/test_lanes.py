import pytest
import trio

from pipo_runner.journal.store import Journal
from tests.support.virtual import PUSH, URL, Endpoint, running, to_http
from tests.support.workspace import TO_SQLITE, to_file

TAP = {"tap": "http", "with": {"url": URL}}


def failing(times, **wanted):
    """Answers 400 to the first requests for such data."""
    left = [times]

    def answer(seen):
        matches = wanted.items() <= seen.data.items() and left[0] > 0
        left[0] -= matches
        return 400 if matches else 200

    return answer


async def push_all(live, packets):
    return [await live.push(data) for data in packets]


async def test_a_lane_waits_for_a_retry_and_the_others_do_not(workspace, autojump_clock):
    endpoint = Endpoint(failing(1, n=1))
    workspace.define(input=PUSH, order_by="data.k", output=to_http(on_error={"retry": 1}))
    async with running(workspace, endpoint) as live:
        await push_all(live, [{"k": "a", "n": 1}, {"k": "a", "n": 2}, {"k": "b", "n": 3}])
    assert [data["n"] for data in endpoint.data] == [1, 3, 1, 2]


async def test_lanes_run_side_by_side_up_to_the_concurrency(workspace, autojump_clock):
    endpoint = Endpoint(takes=10)
    workspace.define(input=PUSH, order_by="data.k", concurrency=2, output=to_http())
    async with running(workspace, endpoint) as live:
        await push_all(live, [{"k": k} for k in "aabc"])
    assert [(int(seen.at), seen.data["k"]) for seen in endpoint.seen] == [
        (0, "a"),
        (0, "b"),
        (10, "c"),
        (10, "a"),
    ]


async def test_an_order_by_that_raises_rejects_the_packet(workspace, autojump_clock):
    workspace.define(input=PUSH, order_by="iso(data.at)")
    async with running(workspace) as live:
        with pytest.raises(Exception, match="order_by failed"):
            await live.push({"at": "junk"})
    assert workspace.states() == ["rejected"]


async def test_copies_share_their_packets_place(workspace, autojump_clock):
    endpoint = Endpoint(failing(1, n=1))
    nodes = {
        "slow": TAP | {"on_error": {"retry": 1, "delay": "3s"}},
        "quick": {"from": "input", "tap": "log"},
    }
    output = to_file(format="text") | {"from": ["slow", "quick"]}
    workspace.define(input=PUSH, order_by="1", nodes=nodes, output=output)
    async with running(workspace, endpoint) as live:
        await push_all(live, [{"n": 1}, {"n": 2}])
    assert workspace.text().split() == ['{"n":1}', '{"n":1}', '{"n":2}', '{"n":2}']


async def test_a_replay_joins_the_back_of_its_lane(workspace, autojump_clock):
    endpoint = Endpoint(failing(1, n=1), takes=1)
    workspace.define(input=PUSH, order_by="1", output=to_http())
    async with running(workspace, endpoint) as live:
        first, *_ = await push_all(live, [{"n": n} for n in (1, 2, 3)])
        await trio.sleep(1.5)
        await live.do("replay", ids=[first])
        await live.push({"n": 4})
    assert [data["n"] for data in endpoint.data] == [1, 2, 3, 1, 4]


@pytest.mark.parametrize(
    ("keys", "passes"), [({"concurrency": 1}, True), ({"order_by": "1"}, False)]
)
async def test_an_escalated_packet_releases_only_the_implied_lane(
    workspace, autojump_clock, keys, passes
):
    endpoint = Endpoint(failing(1, n=1))
    output = to_http(on_error={"then": "agent"})
    workspace.define(input=PUSH, agent={"control": True}, output=output, **keys)
    async with running(workspace, endpoint) as live:
        await push_all(live, [{"n": 1}, {"n": 2}])
    assert workspace.states() == ["escalated", "delivered" if passes else "writing"]
    async with running(workspace, endpoint):
        await trio.sleep(1)
    assert workspace.states() == ["escalated", "delivered" if passes else "writing"]


async def test_a_batched_packet_lets_later_ones_call_but_not_write_first(workspace, autojump_clock):
    endpoint = Endpoint(takes=1)
    output = to_file(format="text") | {"batch": {"size": 3, "within": "1h"}}
    workspace.define(input=PUSH, concurrency=1, nodes={"tap": TAP}, output=output)
    async with running(workspace, endpoint) as live:
        await push_all(live, [1, 2, 3])
        await trio.sleep(4)
        assert workspace.text() == "1\n2\n3\n"


async def test_a_long_lane_is_written_in_groups_and_in_order(
    workspace, autojump_clock, monkeypatch
):
    workspace.define(input=PUSH, order_by="data.n % 2", output=TO_SQLITE)
    commits, commit = [], Journal.commit
    monkeypatch.setattr(Journal, "commit", lambda *given: commits.append(commit(*given)))
    async with running(workspace) as live:
        await live.do("pause")
        await live.offer([{"n": n} for n in range(6000)])
        await live.do("resume")
    written = [(row["packet_id"], row["n"]) for row in workspace.query()]
    for lane in (0, 1):
        ids = [id for id, n in written if n % 2 == lane]
        assert (len(ids), ids) == (3000, sorted(ids))
    assert len(commits) < 200
