"""From nothing to a running pipeline that is changed live, without a line of YAML."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.process import wait_for
from tests.support.workbench import Workbench


def add(bench, offer, id):
    bench.ui.button(f"Add {offer}").click()
    bench.setting("Id").fill(id)
    bench.setting("Id").press("Enter")
    expect(bench.block(id)).to_be_attached()


def build(bench):
    """What is big is marked, and reaches the output twice: by a log, and straight."""
    ui = bench.ui
    ui.button("Add push input").click()
    ui.button("Add file output").click()
    bench.setting("path").fill("./out.jsonl")
    add(bench, "route step", "size")
    bench.setting("Condition of match").fill("data.n > 10")
    add(bench, "map transform", "mark")
    bench.setting("data").fill("big ${data.n}")
    bench.setting("Add on_error retry").click()
    bench.setting("on_error retry").fill("2")
    add(bench, "log tap", "note")
    ui.button("Fit").click()
    ui.button("Wire from mark").click()
    bench.block("output").click()


def send(ui, engine, name, data, written):
    page = ui.open(f"/p/{name}")
    page.get_by_label("Data, as JSON").fill(json.dumps(data))
    ui.button("Send").click()
    out = Path(engine.site.folder) / name / "out.jsonl"
    wait_for(lambda: page.title() and out.exists() and out.read_text().count("\n") == written)
    return [json.loads(line)["data"] for line in out.read_text().splitlines()]


@pytest.mark.parametrize("stage", ["Graph", "City"])
def test_a_pipeline_is_built_tried_started_and_changed_live(ui, engine, stage):
    name = stage.lower()
    page = ui.open("/")
    page.get_by_role("link", name="Build").click()
    page.get_by_label("Name").fill(name)
    ui.button("Start building").click()
    bench = Workbench(ui)
    ui.button(stage).click()
    expect(page.locator("pipo-city" if stage == "City" else "pipo-board")).to_be_visible()
    build(bench)
    value = bench.value
    assert value["nodes"]["mark"]["on_error"] == {"retry": 2}
    assert set(value["output"]["from"]) == {"mark", "note", "size.other"}

    trial = bench.panel("Dry run")
    trial.get_by_label("Sample data").fill('{"n": 50}')
    ui.button("Run test").click()
    expect(page.get_by_role("region", name="Test result")).to_contain_text("big 50")
    ui.audit()

    bench.save()
    ui.button("Save & run").click()
    expect(ui.button("Apply live")).to_be_visible()
    assert send(ui, engine, name, {"n": 50}, 2) == ["big 50", "big 50"]

    page.get_by_role("link", name="Edit").click()
    bench.block("size").click()
    bench.setting("Condition of match").fill("data.n > 100")
    ui.button("Apply live").click()
    expect(page.locator("dialog ins")).to_contain_text("data.n > 100")
    ui.button("Apply").click()
    bench.expect_state("Saved")
    assert send(ui, engine, name, {"n": 50}, 3)[-1] == {"n": 50}
    engine.post(f"/pipelines/{name}/stop", now=True)
