"""Forms made from JSON Schemas: every connector's, and one that no connector has."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.browser import BIG_ID, MARKUP
from tests.support.workbench import builder_engine

MOUNT = """async ([schema, text]) => {
  const { readJson, writeJson } = await import("/ui/core/json.js");
  const { lone } = await import("/ui/forms/place.js");
  await import("/ui/forms/field.js");
  await (await import("/ui/core/styles.js")).stylesLoaded();
  const field = document.createElement("pipo-field");
  window.form = {
    writes: 0,
    text: () => writeJson(field.place.value ?? null),
    show: (value) => field.update({ place: lone("", value, set, JSON.parse(schema)) }),
  };
  const set = (value) => (form.writes++, form.show(value));
  form.show(readJson(text));
  document.querySelector("pipo-field")?.remove();
  document.querySelector("main").append(field);
}"""
# Gives the keys that have a field, once every optional one is opened.
OPEN_ALL = """async () => {
  const next = () => document.querySelector("pipo-fields > .adders > button");
  while (next()) await next().click();
  const fields = document.querySelectorAll("main > pipo-field > * > pipo-fields > pipo-field");
  return [...fields].map((field) => field.dataset.key);
}"""
TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
KILN = {
    "type": "object",
    "required": ["glaze"],
    "properties": {
        "heat": {"type": "number", "default": 900, "description": "In degrees."},
        "glaze": TEXT,
        "lid": {"type": "boolean", "default": True},
        "cone": {"enum": [4, "ten"]},
        "serial": WHOLE,
        "shelf": {"anyOf": [WHOLE, TEXT]},
        "potters": {"oneOf": [TEXT, {"type": "array", "items": TEXT}]},
        "marks": {"type": "object", "additionalProperties": TEXT},
        "fuel": {"type": "object", "properties": {"kind": TEXT}, "required": ["kind"]},
        "notes": {},
    },
}


@pytest.fixture(scope="module")
def engine(browser, tmp_path_factory):
    with builder_engine(tmp_path_factory) as engine:
        yield engine


class Form:
    def __init__(self, ui):
        self.page = ui.open("/nowhere")
        expect(self.page.get_by_text("There is no such page")).to_be_visible()

    def show(self, value, schema=KILN):
        self.page.evaluate(MOUNT, [json.dumps(schema), json.dumps(value)])

    def __getitem__(self, name):
        return self.page.get_by_label(name, exact=True)

    @property
    def value(self):
        return json.loads(self.page.evaluate("form.text()"))

    @property
    def writes(self):
        return self.page.evaluate("form.writes")


@pytest.fixture
def form(ui):
    return Form(ui)


def test_every_connector_has_a_field_for_each_setting(engine, form):
    catalog = engine.get("/builder/catalog")
    for group in ("inputs", "taps", "transforms", "agents", "outputs", "checks"):
        for name, connector in catalog[group].items():
            schema = connector["with"]
            form.show(connector.get("starter", {}), schema)
            keys, required = form.page.evaluate(OPEN_ALL), schema.get("required", [])
            assert sorted(keys) == sorted(schema["properties"]), name
            assert keys[: len(required)] == required, name
            assert not form.page.locator(".shapes > option:checked", has_text="JSON").count(), name
            assert form.writes == 0, name


def test_a_made_up_schema_is_filled_in(ui, form):
    form.show({})
    expect(form["heat"]).to_have_count(0)
    form["Add heat"].click()
    expect(form["heat"]).to_be_focused()
    expect(form["heat"]).to_have_attribute("placeholder", "900")
    expect(form.page.get_by_text("In degrees.")).to_be_visible()
    form.page.evaluate(OPEN_ALL)
    assert form.writes == 0

    for name, text in {
        "heat": "1.50",
        "glaze": MARKUP,
        "serial": str(BIG_ID),
        "shelf": "007",
        "potters": "Ann",
        "marks 1 name": "__proto__",
        "marks 1 value": "12",
        "fuel kind": "oak\nash",
    }.items():
        form[name].fill(text)
    form["lid"].uncheck()
    form["cone"].select_option("4")
    form["Kind of potters"].select_option("List")
    form["Add to potters"].click()
    form.page.keyboard.type("Bo")
    form["Move potters 2 up"].click()
    assert form.value == {
        "heat": 1.5,
        "glaze": MARKUP,
        "lid": False,
        "cone": 4,
        "serial": BIG_ID,
        "shelf": "007",
        "potters": ["Bo", "Ann"],
        "marks": {"__proto__": "12"},
        "fuel": {"kind": "oak\nash"},
    }
    expect(form["heat"]).to_have_value("1.50")
    form["shelf"].fill("7")
    assert form.value["shelf"] == 7
    ui.audit()


def test_clearing_removes_a_key_and_typing_puts_it_back_in_its_place(form):
    form.show({"serial": 1, "glaze": "ash", "fuel": {"kind": "oak"}, "lid": True})
    form["serial"].clear()
    form["fuel kind"].clear()
    form["Remove lid"].click()
    assert form.value == {"glaze": "ash"}
    expect(form["Add lid"]).to_be_visible()
    expect(form.page.locator("pipo-field :focus")).to_have_count(1)
    form["serial"].fill("2")
    assert [*form.value.items()] == [("serial", 2), ("glaze", "ash")]


def test_what_does_not_fit_is_kept(form):
    odd = {"heat": [1], "cone": "x", "lid": "yes", "marks": None, "alien": {"a": ["", "1", {}]}}
    odd["potters"] = [str(nth) for nth in range(500)]
    form.show(odd)
    expect(form["heat"]).to_have_value("[1]")
    assert form.page.locator("pipo-field").count() < 20
    form["glaze"].fill("ash")
    assert form.value == odd | {"glaze": "ash"}


def test_half_typed_text_outlasts_a_redraw_but_not_a_new_value(form):
    form.show({"heat": 1, "marks": {"a": "1", "b": "2"}})
    form["heat"].fill("-")
    form["marks 2 name"].fill("a")
    form["glaze"].fill("ash")
    expect(form["heat"]).to_have_value("-")
    expect(form.page.get_by_text("This takes a number.")).to_be_visible()
    expect(form.page.get_by_text("Another row has this name.")).to_be_visible()
    assert form.value == {"heat": 1, "glaze": "ash", "marks": {"a": "1", "b": "2"}}
    form.page.evaluate("form.show({heat: 5})")
    expect(form["heat"]).to_have_value("5")


def test_a_free_value_is_rows_with_json_as_the_way_out(form):
    form.show({"notes": "${data}"})
    form["Kind of notes"].select_option("Fields")
    assert form.writes == 0
    for nth, text in enumerate(["007", str(BIG_ID), "true", "1.10", "12"], 1):
        if nth > 1:
            form["Add to notes"].click()
        form[f"notes {nth} name"].fill(f"k{nth}")
        form[f"notes {nth} value"].fill(text)
    form["Kind of notes 5 value"].select_option("Text")
    notes = {"k1": "007", "k2": BIG_ID, "k3": True, "k4": "1.10", "k5": "12"}
    assert form.value == {"notes": notes}

    form["Kind of notes"].select_option("JSON")
    assert json.loads(form["notes"].input_value()) == notes
    form["notes"].fill("[1,")
    assert form.value == {"notes": notes}
    form["notes"].fill("[1, null]")
    assert form.value == {"notes": [1, None]}
