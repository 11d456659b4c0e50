"""Opening, saving, starting and changing live from the builder, and files that change meanwhile."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.process import wait_for
from tests.support.workbench import Held, Workbench, written

EXAMPLES = Path(__file__).parents[3] / "examples"
SOURCE = """\
pipo: 1
name: shop
input: {via: push}
nodes:
  keep:
    from: input
    filter: data.n > 9  # not less
output: {from: keep, to: stdout}
"""
MINE, THEIRS = SOURCE + "# mine\n", SOURCE + "# theirs\n"


@pytest.fixture
def file(engine):
    return written(engine, SOURCE)


@pytest.fixture
def bench(ui, file):
    return Workbench(ui, file=file)


@pytest.fixture
def running(engine, file):
    """The file's text. Its pipeline is named after it."""
    file.write_text(source := SOURCE.replace("shop", file.stem))
    engine.post("/pipelines", file=str(file))
    yield source
    engine.post(f"/pipelines/{file.stem}/stop", now=True)


def version_of(engine, file):
    return engine.get(f"/pipelines/{file.stem}/versions")["current"]


def dialog(ui, name):
    found = ui.page.get_by_role("dialog", name=name)
    expect(found).to_be_visible()
    return found


def apply_live(ui):
    ui.button("Apply live").click()
    asked = dialog(ui, "Apply to")
    ui.button("Apply").click()
    return asked


def test_every_example_is_saved_as_it_was_opened(ui, engine):
    copy = Path(shutil.copytree(EXAMPLES, Path(engine.site.folder) / "examples"))
    files = sorted(copy.rglob("*.pipo"))
    assert len(files) > 5
    for file in files:
        before = file.read_bytes()
        ui.open("/build")
        ui.page.get_by_role("link", name=str(file.relative_to(engine.site.folder))).click()
        bench = Workbench(ui)
        for block in ui.page.locator("pipo-canvas [data-step]").all():
            block.press("Enter")
        with ui.page.expect_response("**/builder/save") as saving:
            ui.page.keyboard.press("Control+s")
        assert saving.value.ok
        assert file.read_bytes() == before, file
        assert not bench.draft("draft.canUndo")


def test_typing_in_a_crlf_file_changes_only_its_own_lines(ui, engine):
    before = "\ufeff" + SOURCE.replace("\n", "\r\n")
    file = written(engine, before)
    bench = Workbench(ui, file=file)
    bench.text.press("Control+Home")
    bench.text.press("End")
    ui.page.keyboard.type(" # one\n# two")
    bench.save()
    assert file.read_bytes() == before.replace("pipo: 1", "pipo: 1 # one\r\n# two").encode()


def test_a_form_changes_only_its_own_line_and_keeps_its_comment(file, bench):
    bench.block("keep").click()
    field = bench.panel("Settings").get_by_label("filter", exact=True)
    field.fill("data.n > ")
    assert bench.draft("draft.diagnostics")
    field.press_sequentially("70")
    bench.save()
    assert file.read_text() == SOURCE.replace("> 9", "> 70")


def test_a_new_pipeline_waits_in_the_browser_and_is_saved_under_its_name(ui, engine, file):
    page = ui.open("/")
    page.get_by_role("link", name="New pipeline").click()
    for name, fault in (("No Good", "cannot be a pipeline's name"), (file.stem, "exists")):
        page.get_by_label("Name").fill(name)
        ui.button("Start building").click()
        expect(page.get_by_role("alert")).to_contain_text(fault)
    ui.audit()
    page.get_by_label("Name").fill("fresh")
    ui.button("Start building").click()
    bench = Workbench(ui)
    bench.text.fill(source := SOURCE.replace("shop", "renamed"))
    page.get_by_role("link", name="Files").click()
    page.get_by_role("link", name="fresh never saved").click()
    bench.expect_state("Not saved yet")
    bench.save()
    assert (Path(engine.site.folder) / "renamed/renamed.pipo").read_text() == source
    assert bench.draft("draft.canUndo")
    page.reload()
    bench.expect_state("Saved")
    page.get_by_role("link", name="Files").click()
    expect(page.get_by_role("link", name="renamed/renamed.pipo")).to_be_visible()
    expect(page.get_by_text("never saved")).to_have_count(0)


def test_a_file_that_cannot_be_opened_says_why(ui, file):
    ui.allow_refusals(404)
    page = ui.open(f"/build?file={file.with_name('other.pipo')}")
    expect(page.get_by_role("alert")).to_contain_text("There is no file")
    file.rename(file.with_name("other.pipo"))
    ui.button("Try again").click()
    Workbench(ui).expect_state("Saved")


def test_a_save_finishes_for_its_own_file(ui, engine, file, bench):
    saves, other = Held(ui.page, "save"), written(engine, THEIRS)
    bench.text.fill(MINE)
    ui.button("Save").click()
    saves.arrived()
    ui.open(f"/build?file={other}")
    expect(bench.text).to_have_value(THEIRS)
    with ui.page.expect_response("**/builder/save"):
        saves.release()
    assert (file.read_text(), other.read_text(), bench.source) == (MINE, THEIRS, THEIRS)


@pytest.mark.parametrize("button", ["Save", "Save & run"])
def test_a_changed_file_is_not_overwritten_unasked(ui, engine, file, bench, button):
    ui.allow_refusals(409)
    bench.text.fill(MINE)
    file.write_text(THEIRS)
    ui.button(button).click()
    expect(dialog(ui, "has changed on disk").locator("del")).to_have_text("# theirs")
    ui.button("Go on").click()
    expect(bench.text).to_have_value(THEIRS)
    bench.expect_state("Saved")
    assert file.read_text() == THEIRS
    assert "shop" not in [each["name"] for each in engine.get("/pipelines")["pipelines"]]
    ui.button("Undo").click()
    assert bench.source == MINE


def test_an_overwrite_replaces_only_what_was_shown(ui, file, bench):
    ui.allow_refusals(409)
    bench.text.fill(MINE)
    file.write_text(THEIRS)
    ui.page.evaluate("dispatchEvent(new Event('focus'))")
    bench.note("has changed on disk").get_by_role("button", name="Compare").click()
    dialog(ui, "has changed on disk").get_by_label("Overwrite").check()
    ui.audit()
    file.write_text(SOURCE + "# a third\n")
    ui.button("Go on").click()
    expect(ui.page.locator("dialog del")).to_have_text("# a third")
    ui.page.get_by_label("Overwrite").check()
    ui.button("Go on").click()
    bench.expect_state("Saved")
    assert file.read_text() == MINE
    expect(bench.note("has changed on disk")).to_have_count(0)


def test_a_deleted_file_is_written_again_on_request(ui, file, bench):
    ui.allow_refusals(404, 409)
    file.unlink()
    ui.button("Save").click()
    dialog(ui, "has been deleted")
    ui.button("Write it again").click()
    # The name is claimed with an empty file, which the text then replaces.
    wait_for(lambda: ui.page.title() and file.exists() and file.stat().st_size)
    assert file.read_text() == SOURCE


def test_a_draft_with_errors_is_saved_and_does_not_start(ui, file, bench):
    ui.allow_refusals(422)
    bench.text.fill(faulty := SOURCE.replace("from: input", "from: nowhere"))
    ui.button("Save & run").click()
    expect(ui.page.locator(".toast.bad")).to_contain_text("nowhere")
    assert file.read_text() == faulty


def test_edit_opens_a_pipeline_that_failed_to_start_or_never_did(ui, engine):
    ui.allow_refusals(404, 409)
    needy = SOURCE.replace("shop", "needy") + "secrets: {key: 'file:missing'}\n"
    assert engine.client.post("/api/pipelines", json={"file": str(written(engine, needy))}).is_error
    drafted = SOURCE.replace("shop", "drafted")
    engine.site.ask("create_pipeline", pipeline="drafted", source=drafted, by="bot")
    for name, source in (("needy", needy), ("drafted", drafted)):
        ui.open(f"/p/{name}").get_by_role("link", name="Edit").click()
        assert Workbench(ui).source == source


def test_a_refused_change_leaves_the_file_and_an_applied_one_saves_it(ui, engine, file, running):
    bench = Workbench(ui, pipeline=file.stem)
    bench.text.fill(running.replace("from: input", "from: nowhere"))
    expect(apply_live(ui).get_by_role("alert")).to_contain_text("nowhere")
    ui.audit()
    ui.button("Cancel").click()
    assert (file.read_text(), version_of(engine, file)) == (running, 1)

    bench.text.fill(changed := running.replace("> 9", "> 5"))
    ui.button("Apply live").click()
    expect(dialog(ui, "Apply to").locator("ins")).to_contain_text("data.n > 5")
    ui.page.get_by_label("Reason").fill("smaller orders")
    ui.button("Apply").click()
    bench.expect_state("Saved")
    version = engine.get(f"/pipelines/{file.stem}/versions/2")
    assert (version["author"], version["reason"]) == ("ui", "smaller orders")
    assert file.read_text() == version["definition"] == changed

    bench.text.fill(changed + "# only a comment\n")
    apply_live(ui)
    bench.expect_state("Saved")
    assert (file.read_text(), version_of(engine, file)) == (changed + "# only a comment\n", 2)


def test_nothing_is_applied_over_a_changed_file_unasked(ui, engine, file, running):
    bench = Workbench(ui, file=file)
    bench.text.fill(changed := running.replace("> 9", "> 5"))
    ui.button("Apply live").click()
    asked = dialog(ui, "Apply to")
    file.write_text(running + "# theirs\n")
    ui.button("Apply").click()
    expect(asked.get_by_role("alert")).to_contain_text("changed on disk")
    ui.button("Cancel").click()
    expect(asked).to_have_count(0)
    ui.button("Apply live").click()
    dialog(ui, "has changed on disk").get_by_label("Overwrite").check()
    ui.button("Go on").click()
    expect(asked).to_be_visible()
    assert (file.read_text(), version_of(engine, file)) == (running + "# theirs\n", 1)
    ui.button("Apply").click()
    bench.expect_state("Saved")
    assert (file.read_text(), version_of(engine, file)) == (changed, 2)


def test_a_change_that_needs_a_restart_asks_for_one(ui, engine, file, running):
    bench = Workbench(ui, file=file)
    bench.text.fill(changed := running.replace("via: push", "via: schedule, with: {every: 1h}"))
    apply_live(ui)
    expect(dialog(ui, "needs a restart")).to_contain_text("input")
    assert (file.read_text(), version_of(engine, file)) == (running, 1)
    ui.button("Save and restart").click()
    expect(ui.page.get_by_text("on version 2")).to_be_visible()
    assert file.read_text() == changed


def test_a_version_applied_meanwhile_is_not_replaced_unseen(ui, engine, file, running):
    bench = Workbench(ui, file=file)
    bench.text.fill(running.replace("> 9", "> 5"))
    ui.button("Apply live").click()
    asked = dialog(ui, "Apply to")
    theirs = {"source": running.replace("> 9", "> 7"), "reason": "theirs", "base_version": 1}
    engine.post(f"/pipelines/{file.stem}/proposals", **theirs, by="ui", apply=True)
    ui.button("Apply").click()
    expect(asked.get_by_role("alert")).to_contain_text("apply again")
    assert (file.read_text(), version_of(engine, file)) == (running, 2)
    ui.button("Cancel").click()
    expect(asked).to_have_count(0)
    ui.button("Apply live").click()
    expect(asked.locator("del")).to_contain_text("data.n > 7")
    expect(asked).to_contain_text("v2 differs from the saved file")


def test_an_edited_schema_reaches_a_running_pipeline_only_when_applied(ui, engine, file):
    file.write_text(SOURCE.replace("shop", file.stem).replace("push", "push, schema: ./in.json"))
    (schema := file.with_name("in.json")).write_text('{"type": "object"}')
    engine.post("/pipelines", file=str(file))
    bench = Workbench(ui, file=file)
    bench.block("input").click()
    bench.setting("Add a field").click()
    wait_for(lambda: ui.page.title() and "required" in schema.read_text())
    engine.push(file.stem, {"n": 1})
    expect(bench.panel("Settings")).to_contain_text("when it is next applied")
    expect(apply_live(ui)).to_have_count(0)
    expect(ui.page.locator(".toast")).to_contain_text("now runs v2")
    assert engine.client.post(f"/api/pipelines/{file.stem}/push", json={"data": {"n": 1}}).is_error
    engine.post(f"/pipelines/{file.stem}/stop", now=True)


def test_a_read_only_file_is_noted(ui, engine, file):
    """The answer is made up, since root may write any file."""
    opened = engine.get("/builder/open", file=str(file)) | {"writable": False}
    ui.page.route("**/builder/open?*", lambda route: route.fulfill(json=opened))
    expect(Workbench(ui, file=file).note("read-only")).to_be_visible()
    ui.audit()
