"""The list of pipelines."""

import re

from playwright.sync_api import expect

from tests.support.api import shared_site
from tests.support.browser import MARKUP, served, tab

FAILING = {"stamp": {"transform": "map", "with": {"data": {"at": "${iso(data.at)}"}}}}


def row(page, name):
    return page.locator("tbody", has=page.locator(f"a.name:text-is('{name}')"))


def test_a_first_visit_leads_to_a_started_file(browser, tmp_path_factory):
    with (
        shared_site(tmp_path_factory) as site,
        served(site.configure(auth="open")) as engine,
        tab(browser, engine.url) as ui,
    ):
        ui.allow_refusals(422)
        page = ui.open()
        expect(page.get_by_text("No pipelines yet")).to_be_visible()
        ui.button("Start a file…").click()
        wrong = site.write("wrong", input={"via": MARKUP})
        for path, said in (("first.pipo", "must begin with /"), (wrong, "has errors")):
            page.get_by_label("Path of the .pipo file").fill(path)
            ui.button("Start").click()
            expect(page.get_by_role("alert")).to_contain_text(said)
        expect(page.get_by_role("alert").get_by_role("listitem")).to_contain_text(["line 1"])
        ui.audit()

        page.get_by_label("Path of the .pipo file").fill(site.write("first", input={"via": "push"}))
        ui.button("Start").click()
        expect(page).to_have_url(re.compile("#/p/first$"))
        assert engine.get("/pipelines/first")["state"] == "running"


def test_what_needs_attention_comes_first_and_links_to_it(ui, engine):
    engine.start("x-calm", input={"via": "pipeline", "with": {"from": ["x-dying"]}})
    onward = {"to": "pipeline", "with": {"pipeline": "x-calm"}}
    engine.start("x-dying", nodes=FAILING, output=onward, lifetime={"ttl": "50m"})
    engine.start("x-paused")
    engine.post("/pipelines/x-paused/pause", reason=MARKUP)
    for name, data in (("x-paused", {}), ("x-dying", {}), ("x-dying", {"at": 0})):
        engine.push(name, data)
    unborn = engine.site.write("x-unborn", input={"via": "push"}, secrets={"key": "file:ABSENT"})
    refusal = engine.client.post("/api/pipelines", json={"file": unborn}).json()
    engine.wait_for_stats("x-dying", delivered=1, dead_lettered=1)

    page = ui.open("/?name=x-")
    expect(page.locator("a.name")).to_have_text(["x-unborn", "x-paused", "x-dying", "x-calm"])
    expect(row(page, "x-unborn")).to_contain_text(refusal["error"][1:12])
    expect(row(page, "x-unborn")).to_contain_text(refusal["hint"][1:12])
    expect(row(page, "x-paused")).to_contain_text(MARKUP)
    expect(row(page, "x-paused")).to_contain_text("oldest")
    expect(row(page, "x-calm")).to_contain_text("from x-dying")
    dying = row(page, "x-dying")
    expect(dying.get_by_role("link", name="1 dead letter")).to_have_attribute(
        "href", "#/p/x-dying/dlq"
    )
    expect(dying.get_by_role("img")).to_have_accessible_name(re.compile("^2 packets .* 1 dead"))
    expect(dying.locator("time")).to_contain_text("in 49m")
    expect(dying.locator("time")).not_to_have_text(dying.locator("time").inner_text())
    ui.audit()

    page.get_by_role("link", name="Need attention").click()
    expect(page.locator("a.name")).to_have_text(["x-unborn", "x-paused", "x-dying"])
    page.get_by_label("Filter by name").press("End")
    page.get_by_label("Filter by name").press_sequentially("DY")
    expect(page.locator("a.name")).to_have_text(["x-dying"])
    expect(page).to_have_url(re.compile(r"#/\?name=x-DY&show=attention$"))
    page.get_by_label("Filter by name").fill("nothing")
    page.get_by_role("link", name="Show them all").click()
    expect(row(page, "x-calm")).to_be_visible()


def test_a_jam_leads_to_its_oldest_packet(ui, engine):
    waits = FAILING["stamp"] | {"on_error": {"retry": 1, "delay": "1h", "max_delay": "1h"}}
    engine.start("stuck", nodes={"stamp": waits}, delivered={"stall": {"after": "1ms"}})
    id = engine.push("stuck", {})
    follow = row(ui.open(), "stuck").get_by_role("link", name="Follow that packet")
    expect(follow).to_have_attribute("href", f"#/p/stuck/packets/{id}")
