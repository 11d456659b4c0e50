"""The builder's inspector and its dry runs, on a real file."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.browser import BIG_ID, MARKUP
from tests.support.process import wait_for
from tests.support.workbench import Workbench, written

SOURCE = """\
pipo: 1
name: orders
agent_budget: {per_day: 1}
input:
  via: push
  validate: [data.total > 0]
nodes:
  shape:
    from: input
    transform: map
    with:
      data:
        id: ${data.id}
        total: ${data.total}
        via: ${meta.source}
  size:
    from: shape
    route:
      big: data.total > 100
      small: else
  judge:
    from: size.big
    agent: claude_code
    with:
      model: sonnet
      prompt: "Is this order fraud? ${json(data)}"
      schema: ./verdict.json
      allow_tools: true
  note:
    from: size.small
    tap: log
    with:
      message: Small  # for the log
output:
  from: [judge, note]
  to: file
  with:
    path: ./out.jsonl
"""
VERDICT = {
    "$comment": "ours",
    "type": "object",
    "properties": {
        "risk": {"type": "string", "enum": ["low", "high"], "title": "Risk"},
        "extra": {"anyOf": [{"type": "null"}, {"type": "string"}]},
    },
    "required": ["risk"],
}
FILES = {
    "verdict.json": VERDICT,
    "fixtures/a-big.json": {
        "data": {"id": BIG_ID, "total": 250, "unit price": MARKUP},
        "meta": {"source": "till"},
        "stubs": {"judge": {"risk": "high"}},
    },
    "fixtures/b-free.json": {"id": 2, "total": 0},
}


class Inspected(Workbench):
    def __init__(self, ui, engine, source=SOURCE, files=FILES):
        self.folder = (file := written(engine, source)).parent
        for name, content in files.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text(json.dumps(content))
        super().__init__(ui, file=file)
        self.inspector = self.page.locator("pipo-step-inspector")

    def __getitem__(self, name):
        return self.inspector.get_by_label(name, exact=True)

    def select(self, **selection):
        self.draft(f"draft.select({json.dumps(selection or None)})")

    def path(self, path):
        return self.inspector.get_by_role("button", name=f"Insert {path}")

    def enter(self, name, text):
        self[name].fill(text)
        self[name].press("Enter")

    def run(self, button="Run test"):
        button = self.panel("Dry run").get_by_role("button", name=button)
        button.click()
        expect(button).not_to_have_attribute("aria-busy", "true")
        return self.page.get_by_role("region", name="Test result")


@pytest.fixture
def bench(ui, engine):
    return Inspected(ui, engine)


def test_a_block_is_edited_and_only_its_lines_change(ui, bench):
    for step in ("input", "shape", "size", "judge", "output", "note"):
        bench.select(step=step)
    assert not bench.draft("draft.canUndo")
    bench["message"].clear()
    assert "with" not in bench.value["nodes"]["note"]
    bench["message"].press_sequentially("Tiny")
    assert bench.source == SOURCE.replace("Small", "Tiny")

    ui.allow_refusals(400, 409)
    bench.enter("Id", "shape")
    expect(bench["Id"]).to_have_attribute("aria-invalid", "true")
    bench.enter("Id", "tell")
    assert bench.value["output"]["from"] == ["judge", "tell"]
    expect(bench["Id"]).to_be_focused()

    bench["Label"].fill(MARKUP)
    bench["Add on_error rules"].click()
    bench["on_error rules 1 when"].fill("error.status == 404")
    bench["Add to on_error rules"].click()
    bench["on_error rules 2 then"].select_option("drop")
    bench["Move on_error rules 2 up"].click()
    node = bench.value["nodes"]["tell"]
    assert [*node] == ["label", "from", "tap", "with", "on_error"]
    assert node["on_error"] == {"rules": [{"then": "drop"}, {"when": "error.status == 404"}]}

    bench["message"].fill("${dta.id}")
    expect(bench.inspector.locator("[data-key=message]")).to_contain_text("dta")
    expect(bench["message"]).to_have_attribute("aria-invalid", "true")
    ui.audit()


def test_wires_follow_a_routes_branches(bench):
    bench.select(step="size")
    bench.enter("Name of branch 1", "small")
    expect(bench.inspector).to_contain_text("already")
    bench.enter("Name of branch 1", "huge")
    bench["Condition of huge"].clear()
    bench["Add a branch"].click()
    bench.page.keyboard.type("mid\n")
    bench["Move mid up"].click()
    nodes = bench.value["nodes"]
    assert [*nodes["size"]["route"]] == ["mid", "huge", "small"]
    assert nodes["judge"]["from"] == "size.huge"
    bench["Remove huge"].click()
    assert "from" not in bench.value["nodes"]["judge"]

    bench.select(edge="size.small>note")
    expect(bench.inspector.locator("dd")).to_have_text(["size", "small", "note"])
    bench.inspector.get_by_role("button", name="Delete").click()
    bench["description"].fill("Sorts orders")
    assert "from" not in bench.value["nodes"]["note"]
    assert "\ndescription: Sorts orders\n" in bench.source


def test_an_output_offers_only_its_own_checks(bench):
    bench.select(step="output")
    bench["Delivery check"].select_option("line_contains")
    bench["check value"].fill("x")
    assert bench.value["delivered"] == {"check": "line_contains", "with": {"value": "x"}}
    bench["Connector"].select_option("sqlite")
    value = bench.value
    assert value["output"]["with"]["path"] == "./out.jsonl"
    assert "delivered" not in value
    offered = bench["Delivery check"].locator("option").all_inner_texts()
    assert "record_exists" in offered
    assert "line_contains" not in offered


def test_an_agent_says_why_it_cannot_run_and_keeps_its_prompt(ui, bench):
    bench.select(step="judge")
    expect(bench.inspector).to_contain_text("Claude Code cannot run here")
    with bench.page.expect_response("**/builder/agents?refresh=1"):
        ui.button("Check again").click()
    bench["model"].fill("one of my own")
    before = bench.value["nodes"]["judge"]["with"]
    assert before["model"] == "one of my own"
    bench["Connector"].select_option("claude_api")
    after = bench.value["nodes"]["judge"]["with"]
    assert (after["prompt"], after["schema"]) == (before["prompt"], before["schema"])
    assert "allow_tools" not in after
    assert bench["model"].evaluate("box => box.list.options.length")
    ui.audit()


def test_an_answer_shape_is_edited_in_place_but_never_over_a_change_on_disk(ui, bench):
    file = bench.folder / "verdict.json"
    bench.select(step="judge")
    bench.enter("Name of risk", "level")
    bench["level choices 2"].fill("grave")
    bench["Add a field"].click()
    bench.page.keyboard.type("why\n")
    bench["Type of why"].select_option("Fields")
    bench["Add a field to why"].click()
    bench["why field is required"].uncheck()
    bench.select()
    level = {"type": "string", "enum": ["low", "grave"], "title": "Risk"}
    why = {"type": "object", "properties": {"field": {"type": "string"}}}
    fields = {"level": level, "extra": VERDICT["properties"]["extra"]}
    fields["why"] = why | {"additionalProperties": False}
    edited = VERDICT | {"properties": fields, "required": ["level", "why"]}
    wait_for(lambda: json.loads(file.read_text()) == edited)

    ui.allow_refusals(409)
    bench.select(step="judge")
    expect(bench.inspector).to_contain_text("Saved in its file")
    bench["Type of why"].select_option("Text")
    ui.button("Undo in this file").click()
    expect(bench["Name of why field"]).to_be_visible()
    expect(bench.inspector).to_contain_text("Saved in its file")
    for choice, kept in (("Load the file", True), ("Overwrite it", False)):
        file.write_text(theirs := json.dumps(VERDICT | {"title": choice}))
        bench["Remove extra"].click()
        expect(bench.inspector).to_contain_text("has changed on disk")
        assert file.read_text() == theirs
        ui.button(choice).click()
        expect(bench.inspector).to_contain_text("Saved in its file")
        assert ("extra" in file.read_text()) == kept

    ui.button("JSON").click()
    bench["Answer shape as JSON"].fill('{"type": "integer"}')
    wait_for(lambda: json.loads(file.read_text()) == {"type": "integer"})


def test_a_clicked_path_goes_to_the_caret_of_the_field_last_used(bench):
    bench.select(step="note")
    bench["message"].fill("No !")
    bench["message"].press("ArrowLeft")
    bench.path("data.id").click()
    bench.page.keyboard.type("?")
    assert bench.value["nodes"]["note"]["with"]["message"] == "No ${data.id}?!"
    expect(bench.path("data.id")).to_contain_text(str(BIG_ID))

    bench.select(step="input")
    bench["validate 1"].clear()
    bench.path('data["unit price"]').press("Enter")
    assert bench.value["input"]["validate"] == ['data["unit price"]']


def test_a_fixture_runs_with_its_own_meta_and_stubs_until_it_is_edited(ui, bench):
    result = bench.run()
    assert bench.draft("draft.trial") == {
        "outcomes": dict.fromkeys(["input", "shape", "size", "judge", "output"], "ok"),
        "edges": ["input>shape", "shape>size", "size.big>judge", "judge>output"],
    }
    for text in ("delivered", '"till"', '"high"', str(BIG_ID), "Would be written to file"):
        expect(result).to_contain_text(text)
    expect(bench.panel("Dry run")).to_contain_text("Nothing is sent or written")
    assert not (bench.folder / "out.jsonl").exists()

    bench.page.get_by_label("Sample data").fill('{"id": 1, "total": 101}')
    expect(bench.run()).to_contain_text('"low"')
    expect(result).not_to_contain_text('"till"')
    bench.page.get_by_label("Stub for judge").fill('{"$error": "no luck"}')
    expect(bench.run()).to_contain_text("No luck")
    assert bench.draft("draft.trial.outcomes.judge") == "failed"

    bench.run("Run all fixtures").get_by_role("button", name="b-free").click()
    expect(result).to_contain_text("data.total > 0")
    assert bench.draft("draft.trial") == {"outcomes": {"input": "failed"}, "edges": []}
    ui.audit()


def test_a_typed_sample_lights_every_copy_and_a_faulty_draft_says_why(ui, engine):
    nodes = {
        "ask": {"from": "input", "transform": "http", "with": {"url": "https://example.invalid"}},
        "none": {"from": "input", "filter": "data.n > 5"},
    }
    output = {"from": ["ask", "none"], "to": "stdout"}
    pipeline = {"pipo": 1, "name": "fan", "input": {"via": "push"}, "nodes": nodes}
    bench = Inspected(ui, engine, json.dumps(pipeline | {"output": output}), {})
    bench.panel("Dry run").get_by_label("Sample data").fill('{"n": 1}')
    expect(bench.run()).to_contain_text("has no stub")
    bench.page.get_by_label("Stub for ask").fill('"fine"')
    expect(bench.run()).to_contain_text("Would be written to stdout")
    trial = bench.draft("draft.trial")
    assert trial["outcomes"] == {"input": "ok", "ask": "ok", "none": "filtered", "output": "ok"}
    assert sorted(trial["edges"]) == ["ask>output", "input>ask", "input>none"]

    ui.allow_refusals(422)
    bench.select(step="none")
    bench["filter"].fill("data.n >")
    expect(bench.page.get_by_text("The draft has changed since this run")).to_be_visible()
    expect(bench.run().get_by_role("alert")).to_contain_text("line 1")


def test_a_file_of_the_wrong_shape_is_shown_and_left_alone(ui, engine):
    nodes = {
        "a": None,
        "b": {"route": "x", "from": 5, "loop": [], "on_error": {"rules": [None, 3]}},
        "c": {"tap": "constructor", "with": [1], "label": {}},
        "d": {"agent": 7, "with": {"schema": "../outside.json"}},
    }
    odd = {"input": "push", "nodes": nodes, "output": {"to": "nowhere"}, "delivered": {"check": 1}}
    bench = Inspected(ui, engine, source := json.dumps(odd | {"dead_letter": 4}), {})
    for step in ("input", *nodes, "output"):
        bench.select(step=step)
        expect(bench.inspector.get_by_role("button", name="Delete")).to_be_visible()
    bench.select()
    expect(bench["dead_letter"]).to_have_value("4")
    assert bench.source == source


def test_an_inputs_schema_is_made_in_place_and_gives_the_sample(ui, engine):
    source = "pipo: 1\nname: a\ninput: {via: push}\noutput: {from: input, to: stdout}\n"
    bench = Inspected(ui, engine, source, {})
    bench.select(step="input")
    bench["Add schema"].click()
    bench["schema"].fill("./in.json")
    expect(bench["schema"]).to_have_attribute("aria-invalid", "true")
    bench["Add a field"].click()
    bench.page.keyboard.type("colour\n")
    expect(bench.path("data.colour")).to_be_visible()
    expect(bench["schema"]).to_have_attribute("aria-invalid", "false")
    assert json.loads((bench.folder / "in.json").read_text())["required"] == ["colour"]
