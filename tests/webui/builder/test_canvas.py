"""The builder's palette and canvas, driven by mouse, keyboard and finger."""

import itertools

import pytest
from playwright.sync_api import expect

from tests.support.browser import MARKUP, PHONE, tab
from tests.support.workbench import Workbench, written

SOURCE = """\
pipo: 1
name: shop
input: {via: push}
nodes:
  # Why it is here.
  size:
    from: input
    route: {big: data.n > 9, small: else}
  note: {from: size.big, tap: log}
output: {from: note, to: stdout}
"""
WIDE = {"width": 1700, "height": 900}
COUNT_RENDERS = """(stage) => {
  const render = stage.render.bind(stage);
  window.renders = 0;
  stage.render = () => (window.renders++, render());
}"""


@pytest.fixture
def bench(ui, engine):
    return opened(ui, engine, SOURCE)


def opened(ui, engine, source):
    ui.page.set_viewport_size(WIDE)
    bench = Workbench(ui, file=written(engine, source))
    expect(bench.block("input")).to_be_visible()
    return bench


def middle(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def hold(element, to):
    element.hover()
    element.page.mouse.down()
    element.page.mouse.move(*to, steps=3)


def drag(element, to):
    hold(element, to)
    element.page.mouse.up()


def sources(bench):
    value = bench.value
    steps = value.get("nodes", {}) | {"output": value["output"]}
    return {id: step.get("from") for id, step in steps.items()}


def guidance(bench):
    return bench.page.locator("pipo-canvas").get_by_role("status")


def offset(bench, id):
    """From the input, in widths of a block, so that the zoom does not count."""
    # Both in one frame, since the canvas may pan in between.
    measure = "(...both) => both.map((each) => each.getBoundingClientRect().toJSON())"
    origin, box = bench.block("input").evaluate(measure, bench.block(id).element_handle())
    return pytest.approx([(box[axis] - origin[axis]) / box["width"] for axis in "xy"], abs=0.02)


def test_a_click_adds_after_the_selected_block_and_delete_takes_it_out(ui, bench):
    expect(guidance(bench)).to_contain_text("Click or drag a block")
    bench.block("input").click()
    ui.button("Add map transform").click()
    expect(bench.block("map")).to_have_attribute("aria-current", "true")
    expect(guidance(bench)).not_to_contain_text("Click or drag a block")
    assert sources(bench) == {"map": "input", "size": "map", "note": "size.big", "output": "note"}
    ui.page.keyboard.press("Delete")
    expect(bench.block("map")).to_have_count(0)
    assert bench.source == SOURCE


def test_a_block_is_dropped_on_a_wire_on_a_block_or_on_the_ground(ui, bench):
    hold(ui.button("Add filter step"), middle(ui.button("Wire size.big to note")))
    expect(guidance(bench)).to_have_text("Put it between size and note")
    ui.page.mouse.up()
    drag(ui.button("Add map transform"), middle(bench.block("input")))
    assert sources(bench).items() >= {"filter": "size.big", "map": "input"}.items()
    x, y = middle(bench.block("size"))
    drag(ui.button("Add log tap"), (x, y + 170))
    expect(bench.block("log")).to_be_visible()
    assert middle(bench.block("log")) == pytest.approx((x, y + 170), abs=2)
    before = bench.source
    drag(ui.button("Add map transform"), middle(ui.page.get_by_label("Search blocks")))
    assert bench.source == before


def test_the_search_finds_by_name_or_description_and_enter_adds(ui, bench):
    search = ui.page.get_by_label("Search blocks")
    search.fill("no such thing")
    expect(ui.page.get_by_text("No block matches")).to_be_visible()
    search.fill("row table")
    expect(ui.button("Add map transform")).to_have_count(0)
    expect(ui.button("Add sqlite output")).to_be_visible()
    search.fill("sqlite output")
    search.press("Enter")
    search.press("Backspace")
    assert bench.value["output"]["to"] == "sqlite"


def test_an_agent_that_cannot_run_says_why_and_is_not_added(ui, bench):
    expect(ui.button("Add Codex agent")).to_have_count(0)
    ui.button("Agents").click()
    expect(ui.button("Add Codex agent")).to_contain_text("Cannot run here")
    ui.button("Add Codex agent").click()
    expect(ui.page.locator("pipo-palette").get_by_role("alert")).to_contain_text("not on PATH")
    assert bench.source == SOURCE
    ui.audit()


def test_a_wire_is_dragged_from_a_branch_and_deleted(ui, bench):
    hold(ui.button("Wire from size.small"), middle(bench.block("input")))
    expect(guidance(bench)).to_have_text("An input takes no wires.")
    ui.page.mouse.move(*middle(bench.block("output")))
    expect(guidance(bench)).to_have_text("Wire size.small to output")
    ui.page.mouse.up()
    assert sources(bench)["output"] == ["note", "size.small"]
    ui.button("Wire size.small to output").click()
    ui.page.keyboard.press("Delete")
    assert sources(bench)["output"] == "note"


def test_a_wire_that_leads_back_is_a_loop_or_is_refused(ui, bench):
    drag(ui.button("Wire from size.small"), middle(bench.block("size")))
    expect(guidance(bench)).to_contain_text("round for ever")
    hold(ui.button("Wire from note"), middle(bench.block("size")))
    ui.page.keyboard.press("Escape")
    ui.page.mouse.up()
    assert bench.source == SOURCE
    ui.button("Wire from note").click()
    bench.block("size").click()
    expect(ui.button("Loop note to size")).to_be_visible()
    assert bench.value["nodes"]["note"]["loop"]["back_to"] == "size"


def test_the_keyboard_wires_selects_moves_and_removes(ui, bench):
    ui.button("Wire from size.small").press("Enter")
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        ui.page.keyboard.press(key)
    assert sources(bench)["output"] == ["note", "size.small"]
    tidy = offset(bench, "note")
    bench.block("note").press("ArrowDown")
    assert offset(bench, "note").expected != tidy
    for key in ("Enter", "Delete"):
        ui.page.keyboard.press(key)
    assert sources(bench)["output"] == ["size.big", "size.small"]


def test_a_place_outlasts_a_rename_and_a_reload_until_tidying(ui, bench):
    tidy, (x, y) = offset(bench, "note"), middle(bench.block("note"))
    drag(bench.block("note"), (x + 30, y - 150))
    moved = offset(bench, "note")
    assert moved.expected != tidy
    assert bench.source == SOURCE
    bench.draft("await draft.rename('note', 'memo')")
    assert offset(bench, "memo").expected == moved
    bench.draft("draft.undo()")
    ui.page.reload()
    expect(bench.block("note")).to_be_visible()
    assert offset(bench, "note").expected == moved
    ui.button("Tidy up").click()
    assert offset(bench, "note").expected == tidy


def test_blocks_that_were_moved_make_room_for_a_new_one(ui, bench):
    bench.block("input").press("ArrowUp")
    bench.block("input").click()
    ui.button("Add map transform").click()
    lefts = [offset(bench, id).expected[0] for id in ("input", "map", "size", "note", "output")]
    assert all(right - left > 1 for left, right in itertools.pairwise(lefts))


def test_a_wire_held_at_the_rim_brings_far_blocks_into_view(ui, engine):
    bench = opened(ui, engine, chain_of(12))
    frame = ui.page.locator("pipo-canvas").bounding_box()
    expect(bench.block("n9")).not_to_be_in_viewport()
    hold(
        ui.button("Wire from input"),
        (frame["x"] + frame["width"] - 8, middle(bench.block("n0"))[1]),
    )
    expect(bench.block("output")).to_be_in_viewport(ratio=0.99)


def chain_of(length):
    ids = ["input", *(f"n{nth}" for nth in range(length - 2))]
    nodes = "".join(f"  {b}: {{from: {a}, tap: log}}\n" for a, b in itertools.pairwise(ids))
    return f"input: {{via: push}}\nnodes:\n{nodes}output: {{from: {ids[-1]}, to: stdout}}\n"


def on_stage(ui, engine, source, stage):
    bench = opened(ui, engine, source)
    ui.button(stage).click()
    expect(bench.block("input")).to_be_visible()
    return bench


@pytest.mark.parametrize("stage", ["Graph", "City"])
def test_a_long_pipeline_opens_at_its_beginning_and_large_enough_to_read(ui, engine, stage):
    bench = on_stage(ui, engine, chain_of(8), stage)
    assert ui.page.locator("pipo-viewport").evaluate("it => it.scale") >= 0.65
    expect(bench.block("input")).to_be_in_viewport(ratio=0.99)


def test_a_view_that_nobody_moved_follows_the_window(ui, bench):
    drawing = ui.page.locator("pipo-viewport .drawing")
    fitted = drawing.get_attribute("style")
    bench.block("output").click()
    ui.page.set_viewport_size(PHONE)
    expect(drawing).not_to_have_attribute("style", fitted)
    ui.page.set_viewport_size(WIDE)
    expect(drawing).to_have_attribute("style", fitted)


@pytest.mark.parametrize("stage", ["Graph", "City"])
def test_an_edit_that_changes_nothing_drawn_leaves_the_stage_alone(ui, engine, stage):
    bench = on_stage(ui, engine, SOURCE, stage)
    ui.page.locator("pipo-board, pipo-city").evaluate(COUNT_RENDERS)
    bench.draft("draft.edit((value) => ({ ...value, description: 'new' }))")
    if stage == "City":
        bench.draft("draft.type(draft.source.replace('> 9', '> 8'))")
    assert "new" in bench.source
    assert ui.page.evaluate("window.renders") == 0
    bench.block("note").click()
    assert ui.page.evaluate("window.renders")


def test_the_graph_loads_nothing_of_the_city(ui, bench):
    loaded = ui.page.evaluate("performance.getEntriesByType('resource').map(({ name }) => name)")
    assert any("/graph/board/" in each for each in loaded)
    assert not any("/city/" in each for each in loaded)


def test_the_same_gestures_edit_in_the_city_which_is_remembered(ui, bench):
    ui.button("City").click()
    ui.page.reload()
    expect(ui.page.locator("pipo-city")).to_be_visible()
    drag(ui.button("Wire from size.small"), middle(bench.block("output")))
    assert sources(bench)["output"] == ["note", "size.small"]
    ui.button("Graph").click()
    expect(ui.page.locator("pipo-board").get_by_label("Wire size.small to output")).to_be_visible()


def test_problems_and_a_dry_run_are_marked_on_their_blocks(ui, engine):
    bench = opened(ui, engine, SOURCE.replace("tap: log", f'tap: nope, label: "{MARKUP}"'))
    expect(bench.block("note")).to_contain_text(MARKUP)
    expect(ui.page.locator("pipo-canvas .alarm")).to_have_text(["1 warning", "1 problem"])
    bench.draft(
        "draft.showTrial({outcomes: {input: 'ok', size: 'filtered'}, edges: ['input>size']})"
    )
    expect(ui.page.locator("pipo-canvas .outcome")).to_have_text(["✅", "🫥"])
    expect(ui.page.locator("pipo-canvas .wire.taken")).to_have_count(1)
    ui.audit()


def test_broken_yaml_leaves_the_picture_and_refuses_edits(ui, bench):
    bench.draft("draft.type('a: [')")
    bench.draft("null")
    bench.block("note").press("Delete")
    expect(guidance(bench)).to_contain_text("The YAML has an error")
    expect(bench.block("note")).to_be_visible()
    assert bench.source == "a: ["


def test_a_finger_drags_a_block_and_a_wire(browser, engine):
    with tab(browser, engine.url, has_touch=True) as ui:
        bench = opened(ui, engine, SOURCE)
        screen = ui.page.context.new_cdp_session(ui.page)

        def swipe(start, end):
            (x, y), (to_x, to_y) = middle(start), middle(end)
            path = [
                {"x": x + (to_x - x) * nth / 8, "y": y + (to_y - y) * nth / 8} for nth in range(9)
            ]
            for nth, point in enumerate(path):
                kind = "touchMove" if nth else "touchStart"
                screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
            screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

        swipe(ui.button("Wire from size.small"), bench.block("output"))
        expect(ui.button("Wire size.small to output")).to_be_visible()
        swipe(ui.button("Add map transform"), bench.block("note"))
        expect(bench.block("map")).to_be_visible()
        assert sources(bench)["output"] == ["map", "size.small"]
