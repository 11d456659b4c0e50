import pytest
import trio

from tests.pipo_runner.live.operating.asking import (
    by_branch,
    call,
    ending_by,
    journaled,
    push_each,
    refusal,
    settle,
    times,
)
from tests.support.virtual import PUSH, Endpoint, running, to_http


def define(workspace, on_fail=None, **keys):
    delivered = {"check": "external", "within": "60s"} | ({"on_fail": on_fail} if on_fail else {})
    workspace.define(input=PUSH, delivered=delivered, **{"output": to_http()} | keys)


async def ack(live, id, **args):
    answer = await live.do("ack", packet_id=id, **args)
    await settle()
    assert (answer["packet_id"], answer["acked"]) == (id, True)
    return "again" if answer["already"] else "first"


async def test_packets_wait_for_their_acks_without_a_worker(workspace, autojump_clock):
    define(workspace, concurrency=1)
    async with ending_by("stop", workspace) as live:
        _, second = await push_each(live, 1, 2)
        assert (await live.do("status"))["awaiting_ack"] == 2
        assert [await ack(live, second, by="erp"), await ack(live, second)] == ["first", "again"]
        assert workspace.states() == ["verifying", "delivered"]
    assert [event.detail for event in journaled(workspace, "packet.acked")] == [{"by": "erp"}]


@pytest.mark.parametrize("after", [5, 15], ids=["at a node", "during the write"])
@pytest.mark.parametrize("crashes", [False, True])
async def test_an_early_ack_is_kept(workspace, autojump_clock, after, crashes):
    define(workspace, nodes={"slow": call("slow")})
    async with ending_by("crash" if crashes else "drain", workspace, Endpoint(takes=10)) as live:
        id = await live.push({})
        await trio.sleep(after)
        assert [await ack(live, id), await ack(live, id)] == ["first", "again"]
        assert workspace.states() != ["delivered"]
    async with running(workspace):
        pass
    assert workspace.states() == ["delivered"]


async def test_only_copies_are_acked_and_the_last_settles_the_packet(workspace, autojump_clock):
    define(workspace, nodes={"a": call("a")}, output=to_http() | {"from": ["input", "a"]})
    async with running(workspace) as live:
        (id,) = await push_each(live, {})
        assert (await refusal(live, "ack", packet_id=id)).code == "invalid_state"
        await ack(live, f"{id}:a")
        assert by_branch(workspace) == {"": "branched", "a": "delivered", "output": "verifying"}
        await ack(live, f"{id}:output")
        assert workspace.states() == ["delivered"] * 3


async def test_what_cannot_be_acked(workspace, autojump_clock):
    workspace.define(input=PUSH, output=to_http())
    async with running(workspace) as live:
        await live.do("pause")
        unchecked = await live.push(1)
    define(workspace, nodes={"keep": {"filter": "data"}})
    async with running(workspace) as live:
        assert (await refusal(live, "ack", packet_id=unchecked)).code == "invalid_state"
        await live.do("resume")
        filtered, late = await push_each(live, 0, 1)
        await trio.sleep(61)
        codes = [(await refusal(live, "ack", packet_id=id)).code for id in (filtered, late, "x")]
    assert codes == ["invalid_state", "invalid_state", "not_found"]


@pytest.mark.parametrize(
    ("how", "down", "at"), [("crash", 5, 70), ("stop", 5, 70), ("stop", 80, 100)]
)
async def test_the_deadline_counts_from_the_write_across_a_restart(
    workspace, autojump_clock, how, down, at
):
    define(workspace)
    async with ending_by(how, workspace, endpoint := Endpoint(takes=10)) as live:
        await live.push({})
        await trio.sleep(20)
    await trio.sleep(down)
    async with running(workspace, endpoint):
        await trio.sleep(60)
    assert times(workspace, "packet.dead_lettered") == pytest.approx([at], abs=0.2)
    assert (workspace.units()[0]["error"]["code"], len(endpoint.seen)) == ("delivery.unverified", 1)


async def test_the_deadline_runs_on_during_a_pause(workspace, autojump_clock):
    define(workspace)
    async with running(workspace) as live:
        in_time, _ = await push_each(live, 1, 2)
        await live.do("pause")
        await trio.sleep(30)
        await ack(live, in_time)
        await trio.sleep(40)
        await live.do("resume")
        await settle()
        assert workspace.states() == ["delivered", "dead_lettered"]


async def test_a_drain_waits_for_an_ack(workspace, autojump_clock):
    define(workspace)
    async with running(workspace) as live:
        (id,) = await push_each(live, {})
        await live.do("drain")
        await trio.sleep(30)
        await ack(live, id)
    assert workspace.states() == ["delivered"]
    assert times(workspace, "pipeline.stopped") == pytest.approx([30], abs=0.5)


@pytest.mark.parametrize("then", ["pause", "halt"])
async def test_a_new_window_opens_after_a_hold(workspace, autojump_clock, then):
    define(workspace, on_fail={"then": then})
    async with running(workspace, endpoint := Endpoint()) as live:
        id = await live.push({})
        await trio.sleep(100)
    async with running(workspace, endpoint) as live:
        await live.do("resume")
        await trio.sleep(55)
        await ack(live, id)
    assert times(workspace, "packet.held") == pytest.approx([60], abs=0.2)
    assert (workspace.states(), len(endpoint.seen)) == (["delivered"], 1)


async def test_a_rerun_needs_an_ack_of_its_own(workspace, autojump_clock):
    define(workspace)
    async with running(workspace) as live:
        (id,) = await push_each(live, {})
        await ack(live, id)
        await live.do("rerun", from_="output", ids=[id])
        await settle()
        assert workspace.states() == ["verifying"]
        assert await ack(live, id) == "first"
