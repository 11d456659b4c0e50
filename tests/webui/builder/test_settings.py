"""The keys that only some blocks have, set through the builder's forms."""

from playwright.sync_api import expect

from tests.support.workbench import Workbench, written

SOURCE = """\
pipo: 1
name: orders
input: {via: push}
nodes:
  shape:
    from: input
    transform: map
    with: {data: "${data}"}
  keep:
    from: shape
    filter: data.n > 9  # not less
output:
  from: keep
  to: file
  with: {path: ./out.jsonl}
"""


def fill_in(bench, key, texts):
    bench.setting(f"Add {key}").click()
    for name, text in texts.items():
        bench.setting(name).fill(text)


def test_an_emptied_filter_is_still_a_filter(ui, engine):
    bench = Workbench(ui, file=written(engine, SOURCE))
    bench.block("keep").click()
    bench.setting("filter").clear()
    assert bench.value["nodes"]["keep"] == {"from": "shape", "filter": ""}
    ui.page.keyboard.type("data.n > 1")
    assert bench.source == SOURCE.replace("> 9", "> 1")


def test_a_loop_a_rate_a_batch_and_a_dead_letter_output_are_set(ui, engine):
    bench = Workbench(ui, file=written(engine, SOURCE))
    bench.block("output").click()
    fill_in(bench, "batch", {"batch size": "50"})
    fill_in(bench, "rate", {"rate": "10/s"})
    bench.block("keep").click()
    fill_in(bench, "loop", {"loop back_to": "shape", "loop until": "data.n > 20", "loop max": "3"})
    bench.block("keep").press("Escape")
    bench.setting("Add dead_letter").click()
    bench.setting("dead_letter to").select_option("file")
    bench.setting("dead_letter with path").fill("./dead.jsonl")
    value = bench.value
    assert (value["output"]["batch"], value["output"]["rate"]) == ({"size": 50}, "10/s")
    assert value["nodes"]["keep"]["loop"] == {"back_to": "shape", "until": "data.n > 20", "max": 3}
    assert value["dead_letter"] == {"to": "file", "with": {"path": "./dead.jsonl"}}
    assert not bench.draft("draft.diagnostics.filter((it) => it.severity == 'error')")
    ui.audit()

    bench.setting("dead_letter to").select_option("stdout")
    assert bench.value["dead_letter"] == {"to": "stdout"}
    expect(bench.setting("dead_letter with path")).to_have_count(0)


def test_a_function_is_picked_and_tried_by_the_chosen_input(ui, engine):
    inputs = "inputs: {till: {via: push}, web: {via: push}}"
    source = SOURCE.replace("input: {via: push}", inputs).replace("m: input", "m: [till, web]")
    file = written(engine, source)
    file.with_name("fns.js").write_text("export const twice = (data) => ({n: data.n * 2});")
    bench = Workbench(ui, file=file)
    fill_in(bench, "fn", {"fn": "./fns.js"})
    bench.block("shape").click()
    bench.setting("Connector").select_option("fn.twice")
    assert bench.value["nodes"]["shape"] == {"from": ["till", "web"], "transform": "fn.twice"}

    trial = bench.panel("Dry run")
    trial.get_by_label("Input", exact=True).select_option("web")
    trial.get_by_label("Sample data").fill('{"n": 617}')
    ui.button("Run test").click()
    expect(ui.page.get_by_role("region", name="Test result")).to_contain_text("1234")
    assert bench.draft("draft.trial.edges") == ["web>shape", "shape>keep", "keep>output"]
    ui.audit()


def test_a_fix_in_a_field_says_what_it_made(ui, engine):
    file = written(engine, SOURCE.replace("via: push", "via: push, schema: ./in.json"))
    bench = Workbench(ui, file=file)
    bench.block("input").click()
    bench.panel("Settings").locator(".form-problem button").click()
    expect(bench.panel("Settings")).to_contain_text("Saved in its file")
    expect(ui.page.locator(".toast")).to_contain_text("in.json")
    assert file.with_name("in.json").exists()
