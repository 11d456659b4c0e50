"""What every page relies on, tried in the browser under the dashboard's own policy."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import BIG_ID, MARKUP, tab

IMPORTS = """
const { Component } = await import("/ui/core/component.js");
const { h, draw } = await import("/ui/core/dom.js");
const { readJson, writeJson } = await import("/ui/core/json.js");
const { link, match } = await import("/ui/core/router.js");
const wording = await import("/ui/core/wording.js");
const turn = () => new Promise((resolve) => setTimeout(resolve));
const box = document.body.appendChild(document.createElement("div"));
box.id = "box";
"""


@pytest.fixture(scope="module")
def ui(browser, engine):
    with tab(browser, engine.url) as ui:
        yield ui


@pytest.fixture
def run(ui):
    page = ui.open("/nowhere")
    expect(page.get_by_text("There is no such page")).to_be_visible()
    yield lambda code, given=None: page.evaluate(f"async given => {{{IMPORTS} {code}}}", given)
    page.evaluate("document.querySelectorAll('#box, .toast').forEach((each) => each.remove())")


def test_an_unknown_address_leads_back(ui, run):
    expect(ui.page.get_by_role("link", name="See your pipelines")).to_have_attribute("href", "#/")
    ui.audit()


def test_text_is_never_markup(run):
    code = (
        "draw(box, h('p', {title: given}, given)); return [box.textContent, box.firstChild.title]"
    )
    assert run(code, MARKUP) == [MARKUP, MARKUP]


def test_the_policy_refuses_markup_from_any_script(ui, run):
    assert run("try { box.innerHTML = given } catch (error) { return error.name }", MARKUP) == (
        "TypeError"
    )
    assert "TrustedHTML" in ui.complaints.pop()


@pytest.mark.parametrize("order", ["cab", "bca", "acb", "cba", "xbyc", "b"])
def test_focus_and_typed_text_outlast_any_reordering(run, order):
    code = """
    const list = (keys, note) => [note, [...keys].map((key) => h("input", { key, name: key }))];
    const first = draw(box, list("abc", false));
    box.children[1].focus();
    box.children[1].value = "typed";
    draw(box, list(given, "a note"), first);
    const { name, value } = document.activeElement;
    return [[...box.children].map((each) => each.name).join(""), name, value];
    """
    assert run(code, order) == [order, "b", "typed"]


def test_a_component_starts_and_draws_once_and_a_move_keeps_what_it_read(run):
    code = """
    const log = [];
    customElements.define("a-reader", class extends Component {
      about = this.read("/engine", () => ({}));
      start(signal) {
        log.push("start");
        signal.onabort = () => log.push("end");
      }
      render() {
        log.push(this.about.value ? "answer" : "loading");
      }
    });
    const [other, reader] = [h("p", { key: "p" }), h("a-reader", { key: "r", ".name": "x" })];
    let drawing = draw(box, [other, reader]);
    while (!log.includes("answer")) await turn();
    for (const content of [[reader, other], []]) {
      drawing = draw(box, content, drawing);
      await turn();
    }
    return log;
    """
    assert run(code) == ["start", "loading", "answer", "end"]


@pytest.mark.parametrize(
    ("ending", "is_done"), [("resolve()", True), ("reject(new Mistake('too late'))", False)]
)
def test_a_dialog_that_is_left_while_it_acts_still_tells_how_that_ended(ui, run, ending, is_done):
    run("""
    const { ask } = await import("/ui/parts/dialogs.js");
    window.acted = Promise.withResolvers();
    window.answer = ask({ title: "Sure?", agree: "Yes", act: () => acted.promise });
    """)
    ui.button("Yes").click()
    ui.open("/elsewhere")
    expect(ui.page.locator("body > dialog")).to_have_count(0)
    code = 'const { Mistake } = await import("/ui/parts/actions.js");'
    assert run(f"{code} acted.{ending}; return answer") is is_done
    expect(ui.page.get_by_text("Too late")).to_have_count(0 if is_done else 1)


def test_integers_keep_their_digits_both_ways(run):
    text = f'{{"id":{BIG_ID},"low":-{BIG_ID},"text":"{BIG_ID}","small":7,"wide":1e+300}}'
    assert run("return writeJson(readJson(given))", text) == text
    assert "too large" in run("try { readJson('1e999') } catch (error) { return error.message }")


@pytest.mark.parametrize("id", ["01J:a/b", "a+b&c=d?#", "100%", "é 🍋"])
def test_any_id_comes_back_from_its_address(run, id):
    code = "return match([{path: '/p/:id/:tab?'}], link(['p', given]).slice(1)).params"
    assert run(code, id) == {"id": id}


def test_a_message_is_capitalized_unless_it_begins_with_a_key(run):
    texts = ["no such file.", "dead_letter needs it", "input.with is odd", "iso() failed"]
    assert run("return given.map(wording.capitalized)", texts) == ["No such file.", *texts[1:]]


def test_spans_and_sizes_are_worded(run):
    spans = [0, 0.44, 999.7, 1234, 59_600, 192_000, 3_600_000, 187_200_000]
    assert run("return given.map(wording.duration)", spans) == (
        ["0 ms", "0.44 ms", "1 s", "1.2 s", "1m", "3m 12s", "1h", "2d 4h"]
    )
    assert run("return given.map(wording.size)", [0, 999, 15_240_000]) == (
        ["0 B", "999 B", "15.2 MB"]
    )
