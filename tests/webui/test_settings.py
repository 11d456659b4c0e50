"""The settings page of an engine with no login. The owner's part is in test_owner.py."""

from playwright.sync_api import expect

from tests.support.browser import MARKUP

ODD = MARKUP.replace("/", "") + " 100% #1 ?a&b"


def test_it_states_the_facts_and_that_there_is_no_login(ui, engine):
    page, about = ui.open("/login?next=/settings"), engine.get("/engine")
    expect(page.get_by_text("This engine has no login")).to_be_visible()
    for fact in (about["version"], about["home"], "After 5m", "$0.00 today, with no cap"):
        expect(page.get_by_role("region", name="Engine")).to_contain_text(fact)
    ui.button("Stop engine").click()
    expect(page.get_by_role("dialog")).to_contain_text("No pipeline is running")
    ui.button("Cancel").click()
    assert not engine.get("/engine")["stopping"]
    ui.audit()


def test_a_workspace_is_found_by_walking(ui, engine, tmp_path):
    (tmp_path / "here").mkdir()
    (tmp_path / ODD).mkdir()
    engine.site.ask("set_workspace", path=str(tmp_path / "here"))
    page = ui.open("/settings")
    page.get_by_role("link", name="Change…").click()
    page.get_by_role("link", name="Up one folder").press("Enter")
    expect(page.get_by_role("link", name=ODD)).to_be_visible()
    expect(page.get_by_role("group", name="Folders")).to_be_focused()
    ui.audit()
    page.get_by_role("link", name=ODD).click()
    page.reload()
    expect(page.get_by_label("Type a path")).to_have_value(str(tmp_path / ODD))
    ui.button("Use this folder").click()
    expect(page.get_by_role("link", name="Change…")).to_be_focused()
    expect(page.get_by_role("region", name="Workspace")).to_contain_text(ODD)
    assert engine.get("/settings")["workspace"] == str(tmp_path / ODD)


def test_a_typed_path_is_checked_and_a_missing_folder_is_made_after_asking(ui, engine, tmp_path):
    def use(path):
        page.get_by_label("Type a path").fill(str(path))
        ui.button("Use this folder").click()

    ui.allow_refusals(400, 404)
    (tmp_path / "file").touch()
    page, new = ui.open("/settings?folder=~"), tmp_path / "brand/new"
    for path, error in (("relative", "must begin with /"), (tmp_path / "file", "is not a folder")):
        use(path)
        expect(page.get_by_role("alert")).to_contain_text(error)
    use(new)
    page.get_by_role("dialog").get_by_role("button", name="Cancel").click()
    expect(page.locator("form[aria-busy]")).to_have_count(0)
    assert not new.exists()
    use(new)
    ui.button("Create and use").click()
    expect(page.get_by_text("Workspace changed")).to_be_visible()
    assert new.is_dir()
    assert engine.get("/settings")["workspace"] == str(new)
