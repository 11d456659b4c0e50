"""/metrics and /healthz, as a monitor sees them."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
import trio
from prometheus_client.parser import text_string_to_metric_families

from pipo_engine.telemetry.metrics import METRICS
from pipo_engine.telemetry.prometheus import name_of
from tests.support.api import owned, refusal
from tests.support.paid_agent import with_paid_agent
from tests.support.virtual import PUSH
from tests.support.web import Reply, serving
from tests.support.workspace import until

TOKEN = "a-token-only-for-scraping"
LOWER = {"transform": "map", "with": {"data": {"name": "${lower(data.name)}"}}}


def bearing(token):
    return {"authorization": f"Bearer {token}"}


async def scrape(client):
    """Values by a sample's name, then its labels' values in the order of their names."""
    response = await client.get("/metrics")
    assert response.status_code == 200, response.text
    assert response.headers["content-type"].startswith("text/plain; version=0.0.4")
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(response.text)
        for sample in family.samples
    }


async def scrape_when(client, sample, value):
    with trio.fail_after(20):
        while (found := await scrape(client)).get(sample) != value:  # noqa: ASYNC110
            await trio.sleep(0.02)
    return found


async def test_counters_only_rise_whatever_is_done_to_settled_packets(site):
    site.define(input=PUSH, nodes={"lower": LOWER})
    async with owned(site) as (engine, client):
        await engine.perform("start_file", {"file": str(site.file)})
        for name in ("Ada", "Bo", 3):
            await engine.supervisor.ask("test", "push", {"data": {"name": name}})
        await scrape_when(client, ("pipo_packets_pending", "test"), 0)
        before = await scrape(client)
        assert before["pipo_packets_accepted_total", "test"] == 3
        assert before["pipo_packets_delivered_total", "test"] == 2
        assert before["pipo_packets_dead_lettered_total", "test"] == 1
        assert before["pipo_dlq_packets", "test"] == 1
        assert before["pipo_pipeline_state", "test", "running"] == 1
        assert before["pipo_pipeline_state", "test", "stopped"] == 0
        assert 0 <= before["pipo_step_latency_seconds", "95", "test", "output"] < 20
        started = before["pipo_engine_start_time_seconds",]
        assert 0 < before["pipo_last_delivery_timestamp_seconds", "test"] - started < 60

        await engine.supervisor.ask("test", "pause")
        await engine.supervisor.ask("test", "rerun", {"from": "lower", "all": True})
        await engine.supervisor.ask("test", "purge", {"all": True})
        after = await scrape(client)
        counters = {key: value for key, value in before.items() if key[0].endswith("_total")}
        assert counters == {key: after[key] for key in counters}
        assert after["pipo_dlq_packets", "test"] == 0
        assert after["pipo_packets_pending", "test"] == 2
        assert after["pipo_oldest_pending_age_seconds", "test"] > 0
        assert after["pipo_pipeline_status", "test", "paused"] == 1

        await engine.supervisor.ask("test", "resume")
        await scrape_when(client, ("pipo_packets_delivered_total", "test"), 4)


async def test_a_blocked_packet_shows_through_a_stuck_runner_and_a_crash(site):
    blocking = LOWER | {"on_error": {"then": "block"}}
    site.define(input=PUSH, nodes={"lower": blocking}, delivered={"stall": {"after": "100ms"}})
    async with owned(site) as (engine, client):
        await engine.perform("start_file", {"file": str(site.file)})
        await engine.supervisor.ask("test", "push", {"data": {"name": 3}})
        await scrape_when(client, ("pipo_pipeline_stalled", "test"), 1)

        os.kill(site.pid_of(), signal.SIGSTOP)
        stuck = await scrape(client)
        assert stuck["pipo_pipeline_up", "test"] == 0
        assert stuck["pipo_packets_blocked", "test"] == 1
        assert ("pipo_packets_delivered_total", "test") not in stuck

        os.kill(site.pid_of(), signal.SIGKILL)
        again = await scrape_when(client, ("pipo_pipeline_up", "test"), 1)
        assert again["pipo_pipeline_restarts_total", "test"] == 1
        assert again["pipo_packets_accepted_total", "test"] == 1


async def test_an_outage_shows_with_the_packets_that_it_holds(site):
    async with serving(lambda _: Reply(503)) as api, owned(site) as (engine, client):
        site.define(input=PUSH, concurrency=1, output={"to": "http", "with": {"url": api.url}})
        await engine.perform("start_file", {"file": str(site.file)})
        assert (await scrape(client))["pipo_pipeline_outages", "test"] == 0
        for n in range(60):
            await engine.supervisor.ask("test", "push", {"data": n})
        found = await scrape_when(client, ("pipo_pipeline_outages", "test"), 1)
        assert 0 < found["pipo_step_outage_held", "test", "output"] <= 40

        api.handler = lambda _: Reply()
        found = await scrape_when(client, ("pipo_pipeline_outages", "test"), 0)
        assert ("pipo_step_outage_held", "test", "output") not in found


async def test_spending_and_an_escalation_show_running_and_stopped(site):
    label = with_paid_agent(site.configure(agent_budget={"per_day": 5}))
    nodes = {"label": label, "lower": LOWER | {"on_error": {"then": "agent"}}}
    site.define(input=PUSH, nodes=nodes, agent={"control": True}, agent_budget={"per_day": 9})
    expected = {
        ("pipo_packets_escalated", "test"): 1,
        ("pipo_packets_pending", "test"): 1,
        ("pipo_agent_spent_today_usd", "test"): 1.25,
        ("pipo_home_agent_spent_today_usd",): 1.25,
        ("pipo_home_agent_budget_usd",): 5,
    }
    async with owned(site) as (engine, client):
        await engine.perform("start_file", {"file": str(site.file)})
        await engine.supervisor.ask("test", "push", {"data": {}})
        running = await scrape_when(client, ("pipo_packets_escalated", "test"), 1)
        await engine.perform("stop", {"name": "test", "now": True})
        for found in (running, await scrape(client)):
            assert {key: found[key] for key in expected} == expected


async def test_the_scrape_token_opens_the_metrics_and_nothing_else(site):
    async with site.configure(metrics_token="env:SCRAPE").engine(SCRAPE=TOKEN) as (_, client):
        assert (await client.get("/metrics", headers=bearing(TOKEN))).status_code == 200
        for path, headers, status in [
            ("/metrics", {}, 401),
            ("/metrics", bearing(TOKEN[:-1]), 401),
            ("/metrics", {"authorization": b"Bearer \xff"}, 401),
            ("/metrics", bearing(TOKEN) | {"host": "other.test"}, 403),
            ("/api/pipelines", bearing(TOKEN), 401),
            ("/events", bearing(TOKEN), 401),
            ("/healthz", {"host": "other.test"}, 403),
        ]:
            assert refusal(await client.get(path, headers=headers))[0] == status, (path, headers)


@pytest.mark.parametrize(("environ", "words"), [({}, "cannot be read"), ({"SCRAPE": "abc"}, "16")])
async def test_a_missing_or_short_token_admits_nobody_and_is_logged_once(site, environ, words):
    async with site.configure(metrics_token="env:SCRAPE").engine(**environ) as (_, client):
        for given in ("Bearer abc", "Bearer"):
            assert (
                await client.get("/metrics", headers={"authorization": given})
            ).status_code == 401
    (line,) = [line for line in site.log().splitlines() if "metrics_token" in line]
    assert words in line


async def test_health_is_503_unless_the_engine_is_ready(site):
    async def health():
        response = await client.get("/healthz")
        return response.status_code, response.json()

    async with site.engine() as (engine, client):
        assert await health() == (200, {"status": "ok"})
        ready, engine.ready = engine.ready, trio.Event()
        assert await health() == (503, {"status": "starting"})
        engine.ready, engine.ending = ready, "asked"
        assert await health() == (503, {"status": "stopping"})


async def test_monitors_do_not_keep_the_engine_awake(site):
    async with owned(site.configure(idle="1s")) as (engine, client), trio.open_nursery() as nursery:

        async def monitor():
            while not engine.ending:
                with suppress(httpx.TransportError):
                    await client.get("/metrics")
                    await client.get("/healthz")
                await trio.sleep(0.05)

        nursery.start_soon(monitor)
        await until(lambda: engine.ending == "idle")


def test_the_manual_lists_every_metric():
    manual = (Path(__file__).parents[3] / "docs" / "telemetry.md").read_text()
    assert [each.name for each in METRICS if f"`{name_of(each)}`" not in manual] == []
