import json
from datetime import datetime

import httpx
import pytest
import trio

from pipo_lang.errors import PipoError
from pipo_runner.live.budget.days import day_at
from tests.support.agents import KEY, SPAM, agent, claude_reply, config, define, usages
from tests.support.virtual import Endpoint, running
from tests.support.workspace import Workspace, to_file

HOUR_MS = 3_600_000
A_DOLLAR = {"sent": 0, "received": 200_000}


def ms(text):
    return round(datetime.fromisoformat(text).timestamp() * 1000)


class World:
    """A model's API, and a wall clock that a test sets."""

    def __init__(self, answer=SPAM, *, engine_cap=None, **tokens):
        self.api = Endpoint(lambda seen: httpx.Response(200, json=claude_reply(answer, **tokens)))
        self.now = ms("2027-03-01T12:00+01:00")
        self.engine_cap = engine_cap

    def running(self, workspace):
        engine = {"timezone": "Europe/Oslo", "agent_budget": {"per_day": self.engine_cap}}
        setting = {"environ": {"ANTHROPIC_API_KEY": KEY}, "config": config(engine=engine)}
        return running(workspace, self.api, now=lambda: self.now, **setting)


def capped(workspace, **budget):
    return define(
        workspace, agent(model="haiku"), concurrency=1, agent_budget=budget or {"per_packet": 10**9}
    )


async def give(live, count):
    ids = [await live.push(number) for number in range(count)]
    await trio.sleep(2)
    return ids


def told(workspace, type):
    return [detail for each, _, detail in workspace.events(None) if each == type]


@pytest.mark.parametrize(
    ("now", "reset_at", "start", "hours"),
    [
        ("2027-03-01T05:59+01:00", "06:00", "2027-02-28T06:00+01:00", 24),
        ("2027-03-01T06:00+01:00", "06:00", "2027-03-01T06:00+01:00", 24),
        ("2027-03-28T12:00+02:00", "00:00", "2027-03-28T00:00+01:00", 23),
        ("2027-03-28T03:10+02:00", "02:30", "2027-03-27T02:30+01:00", 24),
        ("2027-10-31T02:10+01:00", "02:30", "2027-10-31T02:30+02:00", 25),
    ],
)
def test_a_day_follows_the_zones_clock(now, reset_at, start, hours):
    assert day_at(ms(now), "Europe/Oslo", reset_at) == (ms(start), ms(start) + hours * HOUR_MS)


async def test_a_day_cap_holds_packets_until_the_next_day_also_across_a_restart(
    workspace, autojump_clock
):
    world = World(**A_DOLLAR)
    capped(workspace, per_day=2, reset_at="18:00", warn_at="50%")
    async with world.running(workspace) as live:
        await give(live, 3)
        status = await live.do("status")
    assert (status["paused_reason"], status["stats"]["agent_spend_today"]) == ("budget", 2)
    assert status["budget_resumes_at"] == "2027-03-01T17:00:00.000Z"
    assert (len(world.api.seen), workspace.units()[2]["attempts"]) == (2, 0)
    assert [each["spent_usd"] for each in told(workspace, "budget.warning")] == [1]

    async with world.running(workspace) as live:
        await trio.sleep(5)
        assert live.runner.state == "paused"
        world.now += 6 * HOUR_MS
        await trio.sleep(2)
        assert (await live.do("status"))["stats"]["agent_spend_today"] == 1
    assert workspace.states() == ["delivered"] * 3
    assert usages(workspace, 3)[0]["attempt"] == 1
    assert told(workspace, "pipeline.resumed") == [{"reason": "budget_window"}]
    assert len(told(workspace, "budget.warning")) == 2


async def test_a_resume_needs_consent_and_lifts_the_cap_for_that_day_only(
    workspace, autojump_clock
):
    world = World(**A_DOLLAR)
    async with world.running(capped(workspace, per_day=1, warn_at="80%")) as live:
        await give(live, 2)
        with pytest.raises(PipoError, match=r"spent \$1.00 of \$1.00"):
            await live.do("resume")
        assert live.runner.state == "paused"
        await live.do("resume", over_budget=True)
    async with world.running(workspace) as live:
        await give(live, 2)
        assert workspace.states() == ["delivered"] * 4
        assert len(told(workspace, "budget.warning")) == 1
        world.now += 12 * HOUR_MS
        await give(live, 2)
        assert (live.runner.state, len(world.api.seen)) == ("paused", 5)


async def test_a_raised_cap_ends_the_pause(workspace, autojump_clock):
    world = World(**A_DOLLAR)
    async with world.running(capped(workspace, per_day=1)) as live:
        await give(live, 3)
    async with world.running(capped(workspace, per_day=2)) as live:
        await trio.sleep(3)
        assert (live.runner.state, len(world.api.seen)) == ("paused", 2)


async def test_a_version_without_a_budget_does_not_free_the_older_packets(
    workspace, autojump_clock
):
    world = World()
    async with world.running(capped(workspace, per_day=0)) as live:
        await give(live, 1)
    async with world.running(define(workspace, nodes={})) as live:
        await trio.sleep(3)
        assert (live.runner.state, world.api.seen) == ("paused", [])


async def test_an_operators_pause_outlasts_the_budgets_timer(workspace, autojump_clock):
    world = World(**A_DOLLAR)
    async with world.running(capped(workspace, per_day=1)) as live:
        await give(live, 2)
        await live.do("pause")
        world.now += 24 * HOUR_MS
        await trio.sleep(3)
        assert (await live.do("status"))["paused_reason"] == "manual"


async def test_failed_attempts_count_and_a_purge_takes_nothing_back(workspace, autojump_clock):
    world = World({"label": 7}, **A_DOLLAR)
    node = agent(model="haiku", on_error={"retry": 1, "delay": "0s"})
    async with world.running(define(workspace, node, agent_budget={"per_day": 2})) as live:
        await live.do("purge", ids=await give(live, 1))
        await give(live, 1)
        assert (live.runner.state, len(world.api.seen)) == ("paused", 2)


async def test_a_packets_tokens_are_capped_whatever_the_policy_until_a_replay(
    workspace, autojump_clock
):
    world = World({"label": 7}, sent=300, received=100)
    node = agent(on_error={"retry": 9, "delay": "0s", "then": "drop"})
    define(workspace, node, agent_budget={"per_packet": 1000})
    async with world.running(workspace) as live:
        ids = await give(live, 1)
    for _ in range(2):
        async with world.running(workspace) as live:
            await live.do("replay", ids=ids)
            await trio.sleep(2)
            assert live.runner.state == "active"
    assert [body["max_tokens"] for body in world.api.data] == [1000, 600, 200] * 3
    (unit,) = workspace.units()
    assert (unit["state"], unit["error"]["code"]) == ("dead_lettered", "budget.packet")


async def test_copies_share_their_packets_tokens_and_a_rerun_counts_anew(workspace, autojump_clock):
    world = World(sent=400, received=100)
    nodes = {name: agent() | {"from": "input"} for name in "abc"}
    output = to_file() | {"from": [*nodes]}
    define(workspace, nodes=nodes, output=output, concurrency=1, agent_budget={"per_packet": 1000})
    async with world.running(workspace) as live:
        ids = await give(live, 1)
        assert workspace.states()[1:] == ["delivered", "delivered", "dead_lettered"]
        assert len(world.api.seen) == 2
        await live.do("replay", ids=ids)
        await trio.sleep(2)
        await live.do("rerun", ids=ids, from_="a")
        await trio.sleep(2)
    assert [body["max_tokens"] for body in world.api.data] == [1000, 500, 1000, 1000]
    assert workspace.states() == ["delivered"] * 4


async def test_the_homes_cap_spans_its_journals_and_needs_them_all(
    workspace, tmp_path, autojump_clock
):
    world = World(engine_cap=3, **A_DOLLAR)
    (tmp_path / "other").mkdir()
    other = capped(Workspace(tmp_path / "other"))
    other.home = workspace.home
    other.file.write_text(json.dumps(json.loads(other.file.read_text()) | {"name": "other"}))
    async with world.running(other) as live:
        await give(live, 2)
    async with world.running(capped(workspace)) as live:
        await give(live, 2)
        (pause,) = told(workspace, "pipeline.paused")
        assert (pause["cap"], pause["spent_usd"], pause["pipeline_spent_usd"]) == ("engine", 3, 1)
        await live.do("resume", over_budget=True)
        await trio.sleep(2)
        assert len(world.api.seen) == 4

        world.now += 24 * HOUR_MS
        (workspace.home / "pipelines/other/journal.db").write_bytes(b"damaged" * 1000)
        await give(live, 1)
    assert "other/journal.db cannot be read" in workspace.units()[-1]["error"]["message"]
    assert len(world.api.seen) == 4
