"""The charts on a pipeline's page."""

import re

from playwright.sync_api import expect

FAILING = {"stamp": {"transform": "map", "with": {"data": {"at": "${iso(data.at)}"}}}}


def chart(page, title):
    return page.locator("pipo-chart", has=page.get_by_role("heading", name=title))


def test_charts_follow_a_pipeline_and_read_out_by_pointer_keys_and_table(ui, engine):
    engine.start("charted", nodes=FAILING)
    page = ui.open("/p/charted")
    throughput = chart(page, "Throughput")
    expect(throughput).to_contain_text("No packets in this time")
    for data in ({}, {"at": 0}, {"at": 1}):
        engine.push("charted", data)
    expect(throughput.locator("dd")).to_have_text(["3", "2", "1"])
    expect(chart(page, "Latency").locator("dd")).to_have_text([re.compile(r"\d m?s")] * 2)

    engine.post("/pipelines/charted/stop")
    page.get_by_role("link", name="7d", exact=True).click()
    expect(throughput).to_contain_text("per 1h")
    expect(page).to_have_url(re.compile("range=7d"))
    plot = throughput.get_by_role("slider")
    plot.hover(position={"x": 5, "y": 5})
    expect(throughput.locator("dd")).to_have_text(["0", "0", "0"])
    page.mouse.move(0, 0)
    expect(throughput.locator("dd")).to_have_text(["3", "2", "1"])
    plot.press("Home")
    plot.press("ArrowRight")
    expect(plot).to_have_attribute("aria-valuenow", "1")
    expect(plot).to_have_attribute("aria-valuetext", re.compile("Accepted 0, Delivered 0"))

    page.get_by_text("Show as a table").click()
    accepted = page.locator("pipo-charts tbody td:nth-child(2)")
    expect(accepted.first).to_be_visible()
    assert sum(map(int, accepted.all_inner_texts())) == 3
    ui.audit()


def test_an_axis_is_marked_at_round_values(ui):
    expected = {
        "countMarks(0)": [0, 1],
        "countMarks(7)": [0, 2, 4, 6, 8],
        "countMarks(52000)": [0, 20000, 40000, 60000],
        "durationMarks(150000)": [0, 60000, 120000, 180000],
        "durationMarks(45000, 30)": [0, 100, 1000, 10000, 60000],
        "heightOf(550, [0, 100, 1000])": 0.75,
    }
    page = ui.open()
    for call, marks in expected.items():
        assert page.evaluate(f"import('./charts/axes.js').then((axes) => axes.{call})") == marks
