"""The Logs tab, over a pipeline's real log."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from pipo_runner.log_file import log_line
from tests.support.browser import MARKUP

SAYS = {"say": {"tap": "log", "with": {"message": "saw ${data.text}"}}}


@pytest.fixture(scope="module")
def log(engine):
    engine.start("quiet")
    engine.post("/pipelines/quiet/stop")
    return Path(engine.site.at.log_of("quiet"))


def append(log, texts):
    with log.open("a") as file:
        file.write("".join(log_line(1_800_000_000_000, "info", "quiet", each) for each in texts))


def numbered(word, amount):
    return [f"{word} {number}." for number in range(amount)]


def test_lines_arrive_are_filtered_and_link_their_packets(engine, ui):
    engine.start("talker", nodes=SAYS | {"fail": {"filter": "iso(data.when) != ''"}})
    page = ui.open("/p/talker/logs")
    pane = page.get_by_role("log")
    expect(pane).to_be_visible()
    id = engine.push("talker", {"text": MARKUP, "when": "never"})
    expect(pane).to_contain_text(f"saw {MARKUP}")
    expect(pane.get_by_role("link")).to_have_attribute("href", f"#/p/talker/packets/{id}")
    ui.audit()

    page.get_by_role("link", name="Errors").click()
    expect(pane.locator(".line b")).to_have_text(["engine", "error"])
    page.get_by_role("searchbox").press_sequentially("SAW <")
    expect(pane).to_contain_text("No line matches")
    page.get_by_role("link", name="All", exact=True).click()
    page.reload()
    expect(pane.locator(".line")).to_have_text([re.compile("saw <img")])


def test_it_follows_unless_scrolled_up_and_across_a_rotation(log, ui):
    append(log, numbered("early", 100))
    page = ui.open("/p/quiet/logs")
    expect(page.get_by_text("early 99.")).to_be_in_viewport()
    page.get_by_role("log").evaluate("pane => pane.scrollTop = 200")
    append(log, numbered("later", 50))
    expect(ui.button("↓ 50 new lines")).to_be_visible()
    assert page.get_by_role("log").evaluate("pane => pane.scrollTop") == 200
    ui.button("↓ 50 new lines").click()
    expect(page.get_by_text("later 49.")).to_be_in_viewport()

    append(log, ["last of the old file"])
    log.rename(f"{log}.1")
    append(log, ["first of the new file"])
    expect(page.get_by_text("first of the new file")).to_be_in_viewport()
    expect(page.get_by_text("last of the old file")).to_have_count(1)


def test_a_flood_is_skipped_and_says_so(log, ui):
    append(log, ["before the flood"])
    page = ui.open("/p/quiet/logs")
    expect(page.get_by_text("before the flood")).to_be_visible()
    with page.expect_response(re.compile("/logs.after")):
        pass
    asked = []
    page.on("request", lambda request: "/logs" in request.url and asked.append(request))
    append(log, numbered("flood", 150_000))
    expect(page.get_by_text("flood 149999.")).to_be_in_viewport()
    expect(page.get_by_text("to keep up")).to_have_count(1)
    assert page.locator(".pane > *").count() <= 1000
    assert len(asked) < 15  # reading it all takes 30 pages
