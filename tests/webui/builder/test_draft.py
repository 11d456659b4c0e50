"""The builder's draft: its checks, its history, its text and what the browser keeps of it."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import MARKUP, Ui
from tests.support.workbench import Held, Workbench, written

SOURCE = """\
# The shop.
pipo: 1
name:   shop
input: {via: push}
nodes:
  # Why it is here.
  keep:
    from: input
    filter: 'data.n > 9'  # not less
output: {from: keep, to: stdout}
"""
FILTER = """
const filter = (text) => draft.edit((value) => ({
  ...value, nodes: {keep: {...value.nodes.keep, filter: text}},
}));
"""


@pytest.fixture
def file(engine):
    return written(engine, SOURCE)


@pytest.fixture
def bench(ui, file):
    return Workbench(ui, file=file)


def test_edits_show_at_once_and_share_the_next_check(ui, bench):
    checks = Held(ui.page, "check")
    for _ in range(3):
        ui.button("Add log tap").click()
    expect(ui.page.locator("pipo-canvas [data-step]")).to_have_count(6)
    assert len(checks.arrived()) == 1
    checks.release_one()
    [second] = checks.arrived()
    assert len(second.request.post_data_json["pipeline"]["nodes"]) == 4
    expect(ui.page.locator("pipo-canvas [data-step]")).to_have_count(6)
    checks.release()
    for left in (3, 2, 1, 0):
        assert bench.source.count("tap: log") == left
        bench.at_once("draft.undo()")
    assert bench.source == SOURCE


def test_a_late_answer_leaves_typed_text_alone(ui, bench):
    checks = Held(ui.page, "check")
    ui.button("Add log tap").click()
    bench.text.fill(SOURCE + "# typed\n")
    checks.release_one()
    checks.arrived()
    expect(bench.text).to_have_value(SOURCE + "# typed\n")
    checks.release()
    assert bench.source == SOURCE + "# typed\n"


def test_an_edit_made_before_the_answer_to_typing_or_a_rename_keeps_both(bench):
    bench.at_once(FILTER + "draft.type(draft.source.replace('  shop', '  s')); filter('true')")
    expected = SOURCE.replace("  shop", "  s").replace("data.n > 9", "true")
    assert bench.source == expected
    bench.at_once(FILTER + "draft.rename('keep', 'big'); filter('false')")
    assert bench.source == expected.replace("keep", "big").replace("true", "false")


def test_a_refused_rename_leaves_no_step_and_spares_the_next_edit(ui, bench):
    ui.allow_refusals(400)
    bench.at_once(FILTER + "draft.rename('keep', 'input').catch(() => {}); filter('true')")
    assert bench.source == SOURCE.replace("data.n > 9", "true")
    assert bench.draft("(draft.undo(), [draft.source, draft.canUndo])") == [SOURCE, False]


def test_an_edit_outlasts_an_engine_that_does_not_answer(ui, bench):
    ui.allow_refusals(0)
    ui.page.route("**/api/builder/check", lambda route: route.abort(), times=1)
    ui.button("Add log tap").click()
    assert "tap: log" in bench.source


def test_undo_and_redo_cover_blocks_typing_renames_and_fixes(ui, bench):
    texts = [bench.source]
    ui.button("Add log tap").click()
    texts.append(bench.source)
    bench.text.press("Control+End")
    bench.text.press_sequentially("descripton: x")
    texts.append(bench.source)
    bench.panel("Problems").get_by_role("button", name="Rename to 'description'").click()
    texts.append(bench.source)
    bench.draft("draft.rename('keep', 'big')")
    texts.append(bench.source)
    assert len(set(texts)) == 5
    for text in reversed(texts[:-1]):
        ui.page.keyboard.press("Control+z")
        expect(bench.text).to_have_value(text)
    expect(ui.button("Undo")).to_be_disabled()
    bench.expect_state("Saved")
    for text in texts[1:]:
        bench.text.press("Control+Shift+z")
        expect(bench.text).to_have_value(text)


def test_the_opened_text_is_the_last_undo_however_many_edits_follow(bench):
    bench.at_once("for (let n = 0; n < 600; n++) draft.type(`${draft.source}#`)")
    bench.at_once("while (draft.canUndo) draft.undo()")
    assert bench.source == SOURCE


def test_broken_yaml_keeps_the_picture_and_cannot_be_overwritten(ui, bench):
    broken = SOURCE.replace("push}", "push")
    bench.at_once(FILTER + "draft.type(draft.source.replace('push}', 'push')); filter('true')")
    expect(ui.page.get_by_text("This is the last good picture")).to_be_visible()
    expect(bench.note("That change was not made")).to_be_visible()
    bench.block("keep").click()
    ui.page.keyboard.press("Delete")
    assert bench.source == broken
    expect(bench.block("keep")).to_be_visible()
    bench.panel("Settings").focus()
    expect(bench.panel("Settings")).to_be_focused()
    ui.audit()
    bench.text.fill(SOURCE.replace("keep", "mended"))
    expect(bench.block("mended")).to_be_visible()
    expect(ui.page.get_by_text("does not parse")).to_have_count(0)


def test_a_problem_leads_to_its_block_and_its_line(ui, engine):
    source = SOURCE.replace("nodes:", "#\n" * 200 + "nodes:").replace("input\n", "inptu\n")
    bench = Workbench(ui, file=written(engine, f"{source}# {MARKUP}\n"))
    problems = bench.panel("Problems")
    expect(problems).to_contain_text("Did you mean 'input'?")
    problems.get_by_role("button", name="keep · line 208").first.click()
    expect(bench.block("keep")).to_have_attribute("aria-current", "true")
    marked = bench.panel("YAML").locator(".bad").filter(has_text="from: inptu")
    expect(marked.locator(".code")).to_be_in_viewport()
    expect(bench.panel("YAML").locator(".chosen")).to_have_count(3)
    ui.audit()


def test_a_fix_creates_the_file_that_is_missing(ui, engine):
    file = written(engine, SOURCE.replace("via: push", "via: push, schema: ./order.json"))
    problems = Workbench(ui, file=file).panel("Problems")
    problems.get_by_role("button", name="Create").click()
    expect(problems).to_contain_text("No problems")
    assert (file.parent / "order.json").exists()


def test_the_text_and_the_canvas_select_each_other(ui, engine):
    bench = Workbench(ui, file=written(engine, "#\n" * 100 + SOURCE))
    bench.block("output").click()
    expect(bench.panel("YAML").locator(".chosen .code")).to_be_in_viewport()
    line = bench.panel("YAML").locator(".code", has_text="from: input").bounding_box()
    ui.page.mouse.click(line["x"] + 50, line["y"] + line["height"] / 2)
    expect(bench.block("keep")).to_have_attribute("aria-current", "true")


def test_tab_and_enter_indent_and_the_keyboard_can_leave(ui, bench):
    keys = ui.page.keyboard
    bench.text.focus()
    keys.press("Tab")
    expect(bench.text).not_to_be_focused()
    bench.text.press("Control+End")
    keys.type("errors:\nretry: 1\nthen: drop")
    keys.press("Tab")
    assert bench.source == SOURCE + "errors:\n  retry: 1\n    then: drop"
    keys.press("Shift+Tab")
    assert bench.value["errors"] == {"retry": 1, "then": "drop"}
    keys.press("Escape")
    keys.press("Shift+Tab")
    expect(bench.text).not_to_be_focused()


def test_unsaved_edits_come_back_with_the_saved_version_one_undo_away(ui, bench):
    ui.button("Add log tap").click()
    ui.button("Add map transform").click()
    edited = bench.source
    ui.page.reload()
    expect(bench.note("Your unsaved edits are back")).to_be_visible()
    assert bench.source == edited
    ui.button("Undo").click()
    assert bench.source == SOURCE
    ui.page.reload()
    bench.expect_state("Saved")


def test_an_edit_that_was_never_answered_comes_back_too(ui, engine, file, bench):
    checks = Held(ui.page, "check")
    ui.button("Add log tap").click()
    checks.arrived()
    other = written(engine, SOURCE.replace("keep", "other"))
    ui.open(f"/build?file={other}")
    expect(bench.block("other")).to_be_visible()
    checks.release()
    assert "tap: log" not in bench.source
    ui.open(f"/build?file={file}")
    expect(bench.block("log")).to_be_visible()
    assert "tap: log" in bench.source


def test_edits_to_a_file_that_has_changed_give_way_and_can_be_copied(ui, file, bench):
    ui.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    bench.text.fill(SOURCE + "# mine\n")
    file.write_text(SOURCE + "# theirs\n")
    for _ in range(2):
        ui.page.reload()
        expect(bench.text).to_have_value(SOURCE + "# theirs\n")
    ui.button("Copy your old text").click()
    expect(ui.page.get_by_text("Copied")).to_be_visible()
    assert ui.page.evaluate("navigator.clipboard.readText()") == SOURCE + "# mine\n"
    bench.note("has changed").get_by_role("button", name="Dismiss").click()
    ui.page.reload()
    bench.expect_state("Saved")
    expect(bench.note("has changed")).to_have_count(0)


def test_edits_in_one_tab_do_not_wipe_out_those_of_another(ui, file, bench):
    other = Ui(ui.page.context, ui.url)
    Workbench(other, file=file).text.fill(SOURCE + "# theirs\n")
    other.page.close()
    bench.text.fill(SOURCE + "# mine\n")
    expect(bench.note("another tab").locator("pre")).to_contain_text("# theirs")
    ui.page.reload()
    expect(bench.note("another tab").locator("pre")).to_contain_text("# theirs")
    assert bench.source == SOURCE + "# mine\n"


def test_an_edit_outlasts_a_login_that_has_ended(ui, bench):
    ui.allow_refusals(401)
    refusal = {"code": "login_required", "error": "log in first"}
    ui.page.route("**/builder/check", lambda it: it.fulfill(status=401, json=refusal), times=1)
    ui.button("Add log tap").click()
    assert "tap: log" in bench.source


def test_it_says_when_the_browser_refuses_to_keep_edits(ui, bench):
    ui.page.evaluate("""() => {
      for (let size = 1 << 23, n = 0; size; n++) {
        try { localStorage.setItem(n, "x".repeat(size)); } catch { size >>= 1; }
      }
    }""")
    bench.text.fill(SOURCE + "# mine\n")
    expect(bench.note("refuses to keep")).to_be_visible()
    bench.save()
    expect(bench.note("refuses to keep")).to_have_count(0)
