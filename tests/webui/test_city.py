"""The City, in the builder and on a pipeline's overview."""

import re
from itertools import combinations

import pytest
from playwright.sync_api import expect

from tests.support.browser import MARKUP, tab
from tests.support.workbench import Workbench, builder_engine, written
from tests.webui.builder.test_canvas import SOURCE, drag, hold, middle, opened, sources

EVERY_KIND = f"""\
pipo: 1
name: town
input: {{via: push}}
nodes:
  sort: {{from: input, route: {{a: data.a, b: data.b, c: else}}}}
  call: {{from: sort.a, transform: http, label: "{MARKUP}"}}
  run: {{from: sort.b, transform: exec, label: {"W" * 90}}}
  think: {{from: sort.c, agent: codex, label: {"long words " * 9}}}
  shape: {{from: call, transform: map, label: {"W" * 22}}}
  keep: {{from: run, filter: "true", label: {"M" * 40}}}
  note: {{from: think, tap: log}}
output: {{from: [shape, keep, note], to: sqlite}}
"""
# Vans come and go between two looks.
NOTE_VANS = """() => new MutationObserver(() => {
  window.vans = Math.max(window.vans ?? 0, document.querySelectorAll(".van").length);
}).observe(document.body, { childList: true, subtree: true })"""


@pytest.fixture(scope="module")
def engine(browser, tmp_path_factory):
    with builder_engine(tmp_path_factory) as engine:
        yield engine


@pytest.fixture(scope="module")
def shop(engine):
    nodes = {
        "keep": {"filter": "data.n != 0"},
        "sort": {"route": {"big": "data.n > 9", "small": "else"}},
        "run": {
            "from": "sort.big",
            "transform": "exec",
            "with": {"command": "/bin/false"},
            "on_error": {"retry": 1, "delay": "1ms"},
        },
    }
    engine.start("shop", nodes=nodes, output={"from": ["run", "sort.small"], "to": "stdout"})
    return engine.get("/pipelines/shop")["file"]


def in_city(ui, engine, source=SOURCE):
    bench = opened(ui, engine, source)
    ui.button("City").click()
    expect(ui.page.locator("[data-building=station]")).to_be_attached()
    return bench


def plots(page):
    expect(page.locator("pipo-city .site").first).to_be_attached()
    pairs = "city => [...city.town.plots].map(([id, { x, y }]) => [id, [x, y]])"
    return {id: tuple(plot) for id, plot in page.locator("pipo-city").evaluate(pairs)}


def overlap(a, b):
    sides = (("x", "width"), ("y", "height"))
    return all(a[at] < b[at] + b[by] and b[at] < a[at] + a[by] for at, by in sides)


def test_each_kind_has_its_building_and_no_label_hides_another_or_a_building(ui, engine):
    bench = in_city(ui, engine, EVERY_KIND)
    kinds = {
        "sort": "roundabout",
        "call": "tower",
        "run": "factory",
        "think": "lab",
        "shape": "workshop",
        "keep": "checkpoint",
        "note": "kiosk",
        "output": "silos",
    }
    for id, name in kinds.items():
        expect(bench.block(id).locator("svg")).to_have_attribute("data-building", name)
    expect(bench.block("call")).to_contain_text(re.compile("<img src.*🚧"))
    expect(ui.page.locator(".ring.bad").first).to_be_attached()
    colours = "all => all.map((each) => getComputedStyle(each).color)"
    boards = ui.page.locator(".board path").evaluate_all(colours)
    assert len(set(boards)) == 3
    assert ui.page.locator("[data-edge^='sort.']").evaluate_all(colours) == boards
    boxes = "all => all.map((each) => each.getBoundingClientRect().toJSON())"
    sites = [
        [bench.block(id).locator(part).evaluate_all(boxes) for part in (".nameplate", "svg > *")]
        for id in kinds
    ]
    for pair in combinations(sites, 2):
        for ([label], _), (labels, shapes) in (pair, pair[::-1]):
            assert not any(overlap(label, other) for other in labels + shapes)
    ui.audit()


def test_lanes_are_laid_and_removed_and_blocks_dropped(ui, engine):
    bench = in_city(ui, engine)
    hold(ui.button("Wire from size.small"), middle(bench.block("output")))
    expect(ui.page.locator(".pulled .paint")).to_be_attached()
    ui.page.mouse.up()
    assert sources(bench)["output"] == ["note", "size.small"]
    ui.button("Wire size.small to output").click()
    ui.page.keyboard.press("Delete")
    assert sources(bench)["output"] == "note"
    drag(ui.button("Add map transform"), middle(bench.block("input")))
    assert sources(bench).items() >= {"map": "input", "size": "map"}.items()
    (x, y), (right, _) = middle(bench.block("input")), middle(bench.block("map"))
    drag(ui.button("Add filter step"), (x + (right - x) / 2, y + (right - x)))
    expect(bench.block("filter")).to_be_attached()
    assert plots(ui.page)["filter"] == (0, 1)


def test_buildings_swap_move_by_keyboard_are_remembered_and_tidied(ui, engine):
    bench = in_city(ui, engine)
    tidy = plots(ui.page)
    drag(bench.block("size"), middle(bench.block("note")))
    bench.block("output").press("ArrowUp")
    moved = tidy | {"size": tidy["note"], "note": tidy["size"], "output": (3, -1)}
    assert plots(ui.page) == moved
    assert bench.source == SOURCE
    ui.page.reload()
    assert plots(ui.page) == moved
    ui.button("Tidy up").click()
    assert plots(ui.page) == tidy


@pytest.mark.parametrize("motion", ["no-preference", "reduce"])
def test_a_dry_run_marks_buildings_and_sends_a_van(browser, engine, motion):
    with tab(browser, engine.url, reduced_motion=motion) as ui:
        bench = in_city(ui, engine)
        ui.page.evaluate(NOTE_VANS)
        outcomes = "{ input: 'ok', size: 'filtered', note: 'failed' }"
        bench.draft(f"draft.showTrial({{ outcomes: {outcomes}, edges: ['input>size'] }})")
        for id, sign in {"input": "✅", "size": "🫥", "note": "💥", "output": ""}.items():
            expect(bench.block(id).locator(".signs")).to_have_text(sign)
        expect(ui.page.locator(".lane:not(.faded)")).to_have_attribute("data-edge", "input>size")
        assert ui.page.evaluate("window.vans") == (motion != "reduce")
        expect(ui.page.locator(".van")).to_have_count(0)


@pytest.mark.parametrize(
    ("n", "signs"), [(0, {"keep": "🧹"}), (1, {"output": "✅"}), (10, {"run": "💥"})]
)
def test_the_overview_shows_what_befalls_packets(browser, engine, shop, n, signs):
    with tab(browser, engine.url, reduced_motion="no-preference") as ui:
        page = ui.open("/p/shop")
        ui.button("City").click()
        expect(ui.button("Block input")).to_be_visible()
        expect(page.locator(".signs > *, .van")).to_have_count(0)
        page.evaluate(NOTE_VANS)
        engine.push("shop", {"n": n})
        for id, sign in signs.items():
            expect(ui.button(f"Block {id}").locator(".signs")).to_contain_text(sign)
        assert page.evaluate("window.vans")


def test_the_overview_shows_counters_and_shares_the_builders_lots(ui, shop):
    page = ui.open("/p/shop")
    ui.button("City").click()
    ui.button("Block sort").click()
    expect(page).to_have_url(re.compile(r"\?node=sort$"))
    expect(page.get_by_label("Figures of sort")).to_be_visible()
    expect(page.locator(".board")).to_have_count(2)
    expect(page.locator("[data-port], [data-edge]")).to_have_count(0)
    ui.button("Block keep").press("ArrowDown")
    ui.audit()
    page.reload()
    assert plots(page)["keep"] == (1, 1)
    Workbench(ui, file=shop)
    ui.button("City").click()
    assert plots(page)["keep"] == (1, 1)


def test_a_pipeline_that_is_too_large_is_sent_to_the_graph(ui, engine):
    nodes = "".join(f"  n{nth}: {{from: input, tap: log}}\n" for nth in range(99))
    Workbench(ui, file=written(engine, SOURCE.replace("nodes:\n", f"nodes:\n{nodes}")))
    ui.button("City").click()
    expect(ui.page.get_by_text("The City has room for 100 blocks")).to_be_visible()
    expect(ui.page.locator(".site")).to_have_count(0)
