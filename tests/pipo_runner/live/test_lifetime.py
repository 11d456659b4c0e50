from contextlib import suppress

import pytest
import trio

from pipo_lang.errors import PipoError
from tests.pipo_runner.live.operating.asking import (
    AGENT,
    call,
    ending_by,
    journaled,
    mapping,
    push_each,
    refusal,
    times,
)
from tests.support.virtual import PUSH, Endpoint, running, to_http
from tests.support.workspace import http


def ends(workspace):
    reached = journaled(workspace, "pipeline.lifetime")
    return [(event.detail["reason"], round(event.at)) for event in reached]


async def test_a_ttl_ends_even_a_paused_pipeline(workspace, autojump_clock):
    workspace.define(input=PUSH, lifetime={"ttl": "1m"})
    async with running(workspace) as live:
        await live.do("pause")
        await trio.sleep(61)
        assert times(workspace, "pipeline.stopped") == pytest.approx([60], abs=0.2)
    assert ends(workspace) == [("ttl", 60)]


@pytest.mark.parametrize(
    ("how", "down", "at"),
    [("crash", 10, 60), ("crash", 90, 120), ("stop", 10, 100), ("drain", 10, 100)],
)
async def test_a_ttl_runs_on_through_a_crash_but_not_a_clean_stop(
    workspace, autojump_clock, how, down, at
):
    workspace.define(input=PUSH, lifetime={"ttl": "1m"})
    async with ending_by(how, workspace):
        await trio.sleep(30)
    await trio.sleep(down)
    async with running(workspace):
        await trio.sleep(70)
    assert ends(workspace) == [("ttl", at)]


async def test_a_new_version_and_further_crashes_keep_the_anchor(workspace, autojump_clock):
    for n in range(3):
        workspace.define(input=PUSH, lifetime={"ttl": "50s"}, nodes={"m": mapping(n)})
        async with ending_by("crash", workspace):
            await trio.sleep(20)
    assert ends(workspace) == [("ttl", 50)]


async def test_a_halt_resets_the_ttl(workspace, autojump_clock):
    workspace.define(input=PUSH, lifetime={"ttl": "1m"}, output=to_http(on_error={"then": "halt"}))
    async with running(workspace, Endpoint(lambda seen: 400)) as live:
        await live.push({})
        await trio.sleep(30)
        assert live.runner.state == "failed"
    async with running(workspace):
        await trio.sleep(70)
    assert ends(workspace) == [("ttl", 90)]


async def test_concurrent_intake_cannot_overshoot_max_packets(workspace, autojump_clock):
    workspace.define(input=PUSH | {"validate": ["data.ok"]}, lifetime={"max_packets": 7})
    answered = []

    async def push():
        with suppress(PipoError):
            answered.append(await live.push({"ok": True}))

    async with running(workspace) as live:
        assert (await refusal(live, "push", data={"ok": False})).code == "rejected"
        async with trio.open_nursery() as senders:
            for _ in range(50):
                senders.start_soon(push)
        await trio.sleep(1)
        assert ends(workspace) == [("max_packets", 0)]
    assert sorted(row["packet_id"] for row in workspace.query()) == sorted(answered)
    assert len(answered) == 7


async def test_a_request_of_several_rows_cannot_overshoot_it_either(workspace):
    workspace.define(input=http("csv"), lifetime={"max_packets": 3})
    async with workspace.running() as live:
        answers = [await live.post(content=rows) for rows in ("n\n1\n2", "n\n3\n4", "n\n5")]
    assert [answer.status_code for answer in answers] == [202, 503, 202]
    assert [row["n"] for row in workspace.query()] == ["1", "2", "5"]


async def test_max_packets_counts_over_all_starts(workspace, autojump_clock):
    workspace.define(input=PUSH, lifetime={"max_packets": 2}, output=to_http())
    async with running(workspace) as live:
        await live.push(1)
    async with running(workspace, Endpoint(takes=5)) as live:
        await push_each(live, 2)
        refused = await refusal(live, "push", data=3)
        assert (refused.code, "max_packets" in refused.message) == ("unavailable", True)
    async with running(workspace):
        await trio.sleep(10)
    assert ends(workspace) == [("max_packets", 0), ("max_packets", 5)]
    assert workspace.states() == ["delivered"] * 2


@pytest.mark.parametrize(
    ("until", "at"),
    [
        ("true", 0),
        ("stats.accepted >= 1", 3),
        ("stats.delivered >= 1", 8),
        ("stats.uptime >= 12", 12),
    ],
)
async def test_until_ends_it_as_soon_as_it_holds(workspace, autojump_clock, until, at):
    workspace.define(input=PUSH, lifetime={"until": until}, output=to_http())
    async with running(workspace, Endpoint(takes=5)) as live:
        await trio.sleep(3)
        with suppress(PipoError):
            await live.push({})
        await trio.sleep(20)
    assert ends(workspace) == [("until", at)]


async def test_an_until_that_raises_is_reported_and_ends_nothing(workspace, autojump_clock):
    workspace.define(input=PUSH, lifetime={"until": "iso('junk')"})
    async with running(workspace) as live:
        await trio.sleep(10)
        await live.push({})
    assert (ends(workspace), len(journaled(workspace, "pipeline.lifetime_error"))) == ([], 1)


@pytest.mark.parametrize(
    ("keys", "at", "state"),
    [
        ({}, 20, "delivered"),
        ({"on_end": "stop"}, 5, "processing"),
        ({"drain_timeout": "7s"}, 12, "processing"),
    ],
)
async def test_how_work_under_way_ends(workspace, autojump_clock, keys, at, state):
    nodes = {"first": {"filter": "true"}, "slow": call("slow")}
    workspace.define(input=PUSH, lifetime={"ttl": "5s", **keys}, nodes=nodes)
    async with running(workspace, Endpoint(takes=20)) as live:
        await live.push({})
        await trio.sleep(30)
    assert times(workspace, "pipeline.stopped") == pytest.approx([at], abs=0.2)
    assert workspace.states() == [state]
    async with running(workspace):
        pass
    assert workspace.states() == ["delivered"]


async def test_a_drain_does_not_wait_for_an_escalated_packet(workspace, autojump_clock):
    workspace.define(input=PUSH, agent=AGENT, output=to_http(on_error={"then": "agent"}))
    async with running(workspace, Endpoint(lambda seen: 400)) as live:
        await live.push({})
    assert (workspace.states(), int(trio.current_time())) == (["escalated"], 0)
