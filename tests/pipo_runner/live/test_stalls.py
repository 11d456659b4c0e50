import pytest
import trio

from tests.pipo_runner.live.operating.asking import (
    AGENT,
    call,
    counts,
    ending_by,
    journaled,
    push_each,
    settle,
    times,
)
from tests.support.virtual import PUSH, Endpoint, running, to_http
from tests.support.workspace import to_file

HANDLING = AGENT | {"on_stall": "handle"}


def define(workspace, *, stall=(), delivered=(), **keys):
    """A packet whose data is a failing status is stuck: its retry is an hour away."""
    keys.setdefault("output", to_http(on_error={"retry": 1, "delay": "1h", "max_delay": "1h"}))
    delivered = {"stall": {"after": "60s", **dict(stall)}, **dict(delivered)}
    workspace.define(input=PUSH, delivered=delivered, **keys)
    return Endpoint(lambda seen: seen.data)


def stalled_after(workspace, *seconds):
    """It is looked for once a second."""
    return times(workspace, "pipeline.stall") == pytest.approx([s + 0.5 for s in seconds], abs=1.5)


async def standing(live):
    status = await live.do("status")
    return status["state"], status["status"], status["paused_reason"]


async def test_idle_time_does_not_count_and_a_jam_is_told_once(workspace, autojump_clock):
    async with running(workspace, define(workspace)) as live:
        await trio.sleep(100)
        await live.push(400)
        await trio.sleep(200)
    assert stalled_after(workspace, 160)


@pytest.mark.parametrize(("data", "at"), [(200, 90), (0, 90), ("dies", 60)])
async def test_a_delivery_or_a_filter_is_progress_and_a_dead_letter_is_not(
    workspace, autojump_clock, data, at
):
    endpoint = define(workspace, nodes={"keep": {"filter": "data != 'dies' ? data : iso(data)"}})
    async with running(workspace, endpoint) as live:
        await live.push(400)
        await trio.sleep(30)
        await live.push(data)
        await trio.sleep(70)
    assert stalled_after(workspace, at)


async def test_a_start_and_a_resume_each_begin_the_wait_anew(workspace, autojump_clock):
    async with ending_by("crash", workspace, define(workspace)) as live:
        await live.push(400)
        await trio.sleep(50)
    async with running(workspace) as live:
        await trio.sleep(50)
        await live.do("pause")
        await trio.sleep(100)
        await live.do("resume")
        await trio.sleep(70)
    assert stalled_after(workspace, 260)


@pytest.mark.parametrize("then", ["notify", "agent"])
async def test_a_jammed_pipeline_works_on_and_a_delivery_ends_the_episode(
    workspace, autojump_clock, then
):
    async with running(workspace, define(workspace, stall={"then": then}, agent=AGENT)) as live:
        await live.push(400)
        await trio.sleep(70)
        assert await standing(live) == ("active", "jammed", None)
        await live.push(200)
        await trio.sleep(2)
        assert await standing(live) == ("active", "active", None)
        await trio.sleep(70)
    assert stalled_after(workspace, 60, 130)
    assert len(journaled(workspace, "pipeline.unjammed")) == 1
    told = [event.detail["reason"] for event in journaled(workspace, "pipeline.escalated")]
    assert told == (["stall"] * 2 if then == "agent" else [])
    assert workspace.states() == ["writing", "delivered"]


async def test_then_pause_holds_until_a_resume_which_ends_the_episode(workspace, autojump_clock):
    async with running(workspace, define(workspace, stall={"then": "pause"})) as live:
        await live.push(400)
        await trio.sleep(100)
        assert await standing(live) == ("paused", "paused", "stall")
        await live.do("resume")
        assert await standing(live) == ("active", "active", None)
        await trio.sleep(100)
    assert stalled_after(workspace, 60, 160)


async def test_the_message_tells_of_the_oldest_packet(workspace, autojump_clock):
    facts = "stats.accepted stall.pending stall.oldest.packet_id stall.oldest.node"
    facts += " stall.oldest.attempt stall.duration stall.oldest.age stall.oldest.last_error"
    stall = {"message": "|".join(f"${{{fact}}}" for fact in facts.split())}
    nodes = {"ask": call("ask", on_error={"retry": 1, "delay": "1h", "max_delay": "1h"})}
    async with running(workspace, define(workspace, stall=stall, nodes=nodes)) as live:
        _, oldest, _ = await push_each(live, 200, 404, 400)
        await trio.sleep(62)
    (stalled,) = journaled(workspace, "pipeline.stall")
    *known, duration, age, error = stalled.detail["message"].split("|")
    assert known == ["3", "2", oldest, "ask", "1"]
    assert (duration[:2], age[:2], "404" in error) == ("1m", "1m", True)
    assert stalled.detail["message"] in workspace.log()


async def test_an_escalated_packet_is_no_stall(workspace, autojump_clock):
    endpoint = define(workspace, agent=AGENT, output=to_http(on_error={"then": "agent"}))
    async with running(workspace, endpoint) as live:
        await live.push(400)
        await trio.sleep(100)
    assert (workspace.states(), times(workspace, "pipeline.stall")) == (["escalated"], [])


@pytest.mark.parametrize("then", ["notify", "pause", "agent"])
async def test_handle_gives_waiting_packets_to_the_agent(workspace, autojump_clock, then):
    delivered = {"check": "external", "within": "1h"}
    endpoint = define(workspace, stall={"then": then}, delivered=delivered, agent=HANDLING)
    async with running(workspace, endpoint) as live:
        retrying, _ = await push_each(live, 400, 200)
        await trio.sleep(62)
        assert await counts(live, "pending", "escalated") == (2, 2)
        await live.do("resolve", ids=[retrying], action="dead_letter")
    assert workspace.states() == ["dead_lettered", "escalated"]
    assert {each.detail["reason"] for each in journaled(workspace, "packet.escalated")} == {"stall"}


@pytest.mark.parametrize(("answer", "state"), [(200, "delivered"), (400, "escalated")])
async def test_handle_lets_a_running_attempt_end(workspace, autojump_clock, answer, state):
    endpoint = define(workspace, stall={"after": "5s"}, agent=HANDLING, concurrency=1)
    endpoint.takes = 20
    async with running(workspace, endpoint) as live:
        await push_each(live, answer, 200)
        await trio.sleep(10)
        assert workspace.states()[0] != "escalated" == workspace.states()[1]
        await trio.sleep(11)
        assert workspace.states() == [state, "escalated"]
    assert len(endpoint.seen) == 1


async def test_handle_spares_a_batch_that_gets_written(workspace, autojump_clock):
    define(workspace, agent=HANDLING, output=to_file() | {"batch": {"size": 9, "within": "70s"}})
    async with running(workspace) as live:
        await live.push({})
        await trio.sleep(71)
        await settle()
        assert workspace.states() == ["delivered"]
    assert stalled_after(workspace, 60)
