"""A pipeline's page: its header, its notices and its controls."""

import json
import os
import re
import signal
import socket
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.api import shared_site
from tests.support.authoring import source
from tests.support.browser import MARKUP, PHONE, served
from tests.support.paid_agent import with_paid_agent
from tests.support.workspace import to_file

PATIENT = {"retry": 1, "delay": "1h", "max_delay": "1h"}
STUCK = {"transform": "exec", "with": {"command": "false"}, "on_error": PATIENT}


@pytest.fixture(scope="module")
def engine(browser, tmp_path_factory):
    with shared_site(tmp_path_factory) as site:
        restart = {"backoff": "1h", "max_backoff": "1h"}
        site.configure(auth="open", workspace=str(site.folder), restart=restart)
        paid = with_paid_agent(site)
        with served(site) as engine:
            engine.paid_node = paid
            yield engine


def expect_controls(page, *labels):
    expect(page.locator("pipo-controls button")).to_have_text(labels)


def confirm(ui, control, agree):
    ui.button(control).click()
    ui.page.get_by_role("dialog").get_by_role("button", name=agree).click()
    expect(ui.page.get_by_role("dialog")).to_have_count(0)


def test_the_controls_follow_the_state(ui, engine):
    ui.allow_refusals(422)
    inputs = {"hook": {"via": "http"}, "clock": {"via": "schedule", "with": {"every": "1h"}}}
    file = Path(engine.start("orders", inputs=inputs, output={"to": "stdout"})["file"])
    page = ui.open("/p/orders")
    expect_controls(page, "Trigger", "Pause", "Restart", "Drain", "Stop")
    address = page.locator(".address > span").inner_text()
    assert httpx.post(address, json={}, trust_env=False).is_success
    ui.button("Trigger").click()
    engine.wait_for_stats("orders", delivered=2)

    ui.button("Pause").click()
    expect_controls(page, "Resume", "Restart", "Drain", "Stop")
    expect(ui.button("Resume")).to_be_focused()
    ui.button("Resume").click()
    expect(ui.button("Pause")).to_be_visible()

    good = json.loads(file.read_text())
    file.write_text(json.dumps(good | {"output": {"from": "nowhere", "to": "stdout"}}))
    ui.button("Restart").click()
    expect(page.get_by_role("alert").get_by_role("listitem").first).to_contain_text("line 1")
    ui.audit()
    file.write_text(json.dumps(good | {"description": "Mended"}))
    ui.button("Restart").click()
    expect(page.get_by_role("link", name="Version 2")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)

    confirm(ui, "Drain", "Drain")
    expect_controls(page, "Start")
    expect(page.locator("[data-node=output]")).to_contain_text("2 ok")
    expect(ui.button("Send")).to_be_disabled()


def test_a_jam_a_pause_and_a_crash_are_explained(ui, engine):
    started = engine.start("stuck", nodes={"x": STUCK}, delivered={"stall": {"after": "1ms"}})
    engine.push("stuck", {})
    page = ui.open("/p/stuck")
    notes = page.get_by_role("note")
    expect(notes).to_contain_text("Jammed")
    engine.post("/pipelines/stuck/pause", reason=MARKUP)
    expect(notes).to_contain_text(f"Paused: {MARKUP}")
    os.kill(started["pid"], signal.SIGKILL)
    expect(notes.first).to_contain_text("It starts again in")
    confirm(ui, "Stop", "Stop now")
    expect_controls(page, "Start")


def test_spending_beyond_the_budget_is_asked_first(ui, engine):
    ui.allow_refusals(409)
    engine.start("paid", nodes={"ask": engine.paid_node}, agent_budget={"per_day": 1})
    first = engine.push("paid", {})
    engine.wait_for_stats("paid", delivered=1)
    engine.push("paid", {})
    page = ui.open("/p/paid")
    expect(page.get_by_role("note")).to_contain_text("budget is spent")
    expect(page.locator(".summing-up")).to_contain_text("$1.25")
    confirm(ui, "Resume", "Cancel")
    assert engine.get("/pipelines/paid")["status"] == "paused"
    confirm(ui, "Resume", "Resume and spend")
    engine.wait_for_stats("paid", delivered=2)
    ui.open(f"/p/paid/packets/{first}")
    ui.button("Rerun from here: ask").click()
    expect(page.get_by_role("list", name="The plan")).to_contain_text("Spends money")
    ui.audit()


def test_starting_what_an_agent_wrote_is_asked_first(ui, engine):
    ui.allow_refusals(404)
    engine.site.ask("create_pipeline", pipeline="drafted", source=source("drafted"), by="bot")
    page = ui.open("/p/drafted")
    expect(page.get_by_role("note")).to_contain_text("waits for your approval")
    engine.post("/pipelines", file=engine.get("/approvals/drafted")["file"])
    engine.post("/pipelines/drafted/stop")
    engine.post("/approvals/drafted/reject")
    ui.open("/nowhere")
    expect(page.get_by_text("There is no such page")).to_be_visible()
    ui.open("/p/drafted")
    expect(page.get_by_role("note")).to_contain_text("It was rejected")
    confirm(ui, "Start", "Approve and start")
    expect(ui.button("Pause")).to_be_visible()
    expect(page.get_by_role("note")).to_have_count(0)


def test_a_tab_that_cannot_load_leaves_the_frame(ui, engine):
    ui.allow_refusals(404, 422, 500)
    file = engine.site.write("needy", secrets={"key": "file:missing"})
    assert engine.client.post("/api/pipelines", json={"file": file}).is_error
    Path(file).write_text("[")
    page = ui.open("/p/needy")
    expect(page.get_by_role("note")).to_contain_text("missing")
    expect(page.locator("pipo-overview").get_by_role("alert")).to_be_visible()
    expect_controls(page, "Start")
    page.set_viewport_size(PHONE)
    ui.open("/p/needy/feed")
    expect(page.get_by_role("link", name="Agent feed")).to_be_in_viewport(ratio=0.9)
    ui.open("/p/needy/nonsense")
    expect(page.get_by_text("There is no such tab")).to_be_visible()
    ui.open("/p/nobody")
    expect(page.get_by_text("There is no pipeline called nobody")).to_be_visible()


def test_an_outage_names_its_step_and_leads_to_the_error(ui, engine):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        call = {"url": f"http://127.0.0.1:{mute.getsockname()[1]}/", "timeout": "20ms"}
        engine.start("cut", output={"to": "http", "with": call, "on_error": PATIENT})
        for _ in range(25):
            engine.push("cut", {})
        page = ui.open("/p/cut")
        expect(page.get_by_role("note")).to_contain_text("Outage at output")
        expect(page.locator("[data-node=output]")).to_have_class(re.compile("down"))
        ui.audit()
        page.get_by_role("note").get_by_role("link", name="See what is pending").click()
        page.locator("tbody tr").last.click()
        expect(page.get_by_role("heading", name="Retrying at output")).to_be_visible()
        engine.post("/pipelines/cut/stop", now=True)


@pytest.mark.parametrize("then", ["pause", "halt"])
def test_a_notice_leads_to_the_packet_that_a_policy_holds(ui, engine, then):
    engine.start(then, nodes={"x": STUCK | {"on_error": {"retry": 0, "then": then}}})
    engine.push(then, {})
    page = ui.open(f"/p/{then}")
    page.get_by_role("note").get_by_role("link", name="See what is pending").click()
    page.locator("tbody tr").click()
    expect(page.get_by_role("heading", name="Held at x")).to_be_visible()
    ui.audit()


def test_a_packet_that_halts_is_resolved_after_a_paused_start(ui, engine):
    engine.start("strict", nodes={"x": STUCK | {"on_error": {"retry": 0, "then": "halt"}}})
    id = engine.push("strict", {})
    page = ui.open(f"/p/strict/packets/{id}")
    expect_controls(page, "Start", "Start paused")
    ui.button("Start paused").click()
    expect(ui.button("Resume")).to_be_visible()
    ui.button("Resolve…").click()
    page.get_by_role("dialog").locator("[value=dead_letter]").check()
    page.get_by_role("dialog").get_by_role("button", name="Resolve").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    engine.wait_for_stats("strict", dead_lettered=1)
    ui.button("Resume").click()
    expect(ui.button("Pause")).to_be_visible()


def test_a_drain_says_what_is_left(ui, engine):
    slow = {"transform": "exec", "with": {"command": "sleep", "args": ["50"]}}
    engine.start("slow", nodes={"x": slow})
    id = engine.push("slow", {})
    page = ui.open(f"/p/slow/packets/{id}")
    expect(page.get_by_role("heading", name="Waiting at x")).to_be_visible()
    confirm(ui, "Drain", "Drain")
    expect(page.get_by_role("note")).to_contain_text("has 1 packet left")
    expect_controls(page, "Stop")
    ui.audit()
    confirm(ui, "Stop", "Stop now")
    expect_controls(page, "Start")


def test_the_header_tells_of_chain_and_lifetime_and_asks_which_input_fires(ui, engine):
    clock = {"via": "schedule", "with": {"every": "1h"}}
    fed = {"via": "pipeline", "with": {"from": ["ticker"]}}
    engine.start("ledger", input=fed, output=to_file("ledger.jsonl"))
    feeds = {"to": "pipeline", "with": {"pipeline": "ledger"}}
    engine.start("ticker", inputs={"a": clock, "b": clock}, output=feeds, lifetime={"ttl": "2h"})
    page = ui.open("/p/ticker")
    about = page.locator("header .about")
    expect(about).to_contain_text("ends in 1h 59m")
    ui.button("Trigger").click()
    page.get_by_role("dialog").get_by_role("combobox").select_option("b")
    ui.audit()
    ui.button("Trigger").click()
    expect(page.locator("[data-node=b]")).to_contain_text("1 ok")
    expect(page.locator("[data-node=a]")).to_contain_text("0 ok")
    about.get_by_role("link", name="ledger").click()
    expect(about).to_contain_text("fed by ticker")
