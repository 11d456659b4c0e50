"""The task manager."""

import re

from playwright.sync_api import expect


def test_rows_show_what_runs_keep_their_place_while_in_use_and_have_controls(ui, engine):
    pids = {name: engine.start(name)["pid"] for name in ("first", "second")}
    page = ui.open("/top")
    names = page.locator("tbody th")
    second = page.get_by_role("row", name="second")
    expect(second).to_contain_text(re.compile(rf"{pids['second']}\d+\.\d%[\d.]+ MB1"))
    page.get_by_role("link", name="Per minute").click()
    expect(page.locator("[aria-sort]")).to_have_text("Per minute")
    page.mouse.move(0, 0)
    expect(names).to_have_text(["first", "second"])

    second.hover()
    engine.push("second", {})
    expect(second.locator("[data-label='Per minute']")).to_have_text("1")
    assert names.all_inner_texts() == ["first", "second"]
    page.mouse.move(0, 0)
    expect(names).to_have_text(["second", "first"])

    second.get_by_role("link").press("Tab")
    for _ in range(2):
        engine.push("first", {})
    first = page.get_by_role("row", name="first")
    expect(first.locator("[data-label='Per minute']")).to_have_text("2")
    assert names.all_inner_texts() == ["second", "first"]

    second.get_by_role("button", name="Pause").click()
    expect(second.locator(".state")).to_have_text("paused")
    expect(page.get_by_role("button", name="Stop engine")).to_be_visible()
    ui.audit()
    page.get_by_label("Filter by name").fill("fir")
    expect(names).to_have_text(["first"])
