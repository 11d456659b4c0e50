"""Splits, windows and joins in the builder."""

from playwright.sync_api import expect

from tests.support.workbench import Workbench, written

HEAD = "pipo: 1\nname: shaping\n"
ONE_INPUT = HEAD + "input: {via: push}\noutput: {from: input, to: stdout}\n"
TWO_INPUTS = (
    HEAD + "inputs: {orders: {via: push}, payments: {via: push}}\n"
    "output: {from: [orders, payments], to: stdout}\n"
)


def opened(ui, engine, source, stage="Graph"):
    bench = Workbench(ui, file=written(engine, source))
    ui.button(stage).click()
    return bench


def offered(bench):
    keys = ("into", "when", "dedupe", "loop")
    return [key for key in keys if bench.setting(f"Add {key}").count()]


def test_each_starter_passes_the_check_and_offers_only_its_own_keys(ui, engine):
    bench = opened(ui, engine, ONE_INPUT)
    for offer, id, keys in [
        ("join step", "join", []),
        ("map transform", "map_2", ["into", "loop"]),
        ("split step", "split", ["into"]),
        ("log tap", "log", ["when", "dedupe", "loop"]),
        ("join step", "join_2", []),
        ("window step", "window", []),
    ]:
        ui.button(f"Add {offer}").click()
        expect(bench.setting("Id")).to_have_value(id)
        assert (bench.draft("draft.diagnostics"), offered(bench)) == ([], keys)

    bench.setting("window every").fill("")
    bench.setting("Add window count").click()
    bench.setting("window count").fill("3")
    assert bench.value["nodes"]["window"] == {"from": "join_2", "window": {"count": 3}}

    ui.button("Fit").click()
    ui.button("Wire from log").click()
    bench.block("map").click()
    expect(ui.page.get_by_text("A loop cannot cross the").first).to_be_visible()


def test_several_packets_meet_at_a_join_unless_one_comes_too_late(ui, engine):
    bench = opened(ui, engine, TWO_INPUTS, "City")
    ui.button("Add join step").click()
    join = {"from": ["orders", "payments"], "join": {"key": "data.id", "within": "10m"}}
    assert (bench.value["nodes"], bench.draft("draft.diagnostics")) == ({"join": join}, [])

    trial = bench.panel("Dry run")
    trial.get_by_label("Sample data").fill('{"id": 7}')
    ui.button("Add a packet").click()
    trial.get_by_label("Data of packet 2").fill('{"id": 7, "paid": 12}')
    ui.button("Run test").click()
    result = trial.get_by_role("group", name="Result of join")
    expect(result).to_contain_text("Made of 2 packets")
    expect(result).to_contain_text("Would be written to stdout")
    assert len(bench.draft("draft.trial.edges")) == 3

    trial.get_by_label("Seconds before packet 2").fill("601")
    ui.button("Run test").click()
    expect(result).to_contain_text("with this key came from 'payments'")


def test_elements_are_shown_and_each_block_has_sample_data(ui, engine):
    nodes = """nodes:
  lines: {from: input, split: data.lines, into: line}
  pair: {from: lines, window: {count: 2, by: data.shop}}
"""
    bench = opened(ui, engine, ONE_INPUT.replace("from: input", "from: pair") + nodes)
    trial = bench.panel("Dry run")
    trial.get_by_label("Sample data").fill('{"shop": "a", "lines": [{"sku": 1}, {"sku": 2}]}')
    ui.button("Run test").click()
    expect(trial.get_by_role("group", name="Element")).to_have_count(2)
    expect(trial.get_by_role("group", name="Result of pair")).to_be_visible()

    bench.block("output").click()
    paths = bench.panel("Settings").locator(".paths")
    expect(paths).to_contain_text("data.items[0].line.sku")
    expect(paths.get_by_role("button", name="data.key")).to_contain_text("a")


def test_dead_letters_can_skip_repeats_except_to_a_broker(ui, engine):
    bench = opened(ui, engine, ONE_INPUT + "dead_letter: {to: stdout}\n")
    expect(bench.setting("Add dead_letter dedupe")).to_be_visible()
    bench.setting("dead_letter to").select_option("kafka")
    expect(bench.setting("Add dead_letter dedupe")).to_have_count(0)


def test_a_helper_is_completed_in_code_only_and_then_evaluated(ui, engine):
    nodes = "nodes: {rows: {from: input, split: data}, say: {from: rows, tap: log}}\n"
    bench = opened(ui, engine, ONE_INPUT.replace("from: input", "from: say") + nodes)
    helpers = bench.panel("Settings").get_by_role("group", name="Helpers").get_by_role("button")
    bench.block("rows").click()
    field = bench.setting("split")
    for text, offers in [("st", 2), ("data.st", 0), ("'a st", 0), ("'a' + st", 2), ("pl", 1)]:
        field.fill(text)
        expect(helpers).to_have_count(offers)
    field.press("Enter")
    field.press_sequentially("data,'v'")
    assert bench.value["nodes"]["rows"]["split"] == "pluck(data,'v')"

    bench.block("say").click()
    bench.setting("Add when").click()
    bench.setting("when").fill("data > 1")
    bench.setting("Add message").click()
    field = bench.setting("message")
    for text, offers in [("ro", 0), ("${data} ro", 0), ("${data} ${ro", 1)]:
        field.fill(text)
        expect(helpers).to_have_count(offers)
    helpers.click()
    field.press_sequentially("data")
    field.press("End")
    field.press("}")

    trial = bench.panel("Dry run")
    trial.get_by_label("Sample data").fill('[{"v": 1}, {"v": 2.6}]')
    ui.button("Run test").click()
    expect(trial.get_by_role("group", name="Element").first).to_contain_text("skipped")
    trial.get_by_text("1 tap would run").click()
    expect(trial).to_contain_text("2.6 3")
