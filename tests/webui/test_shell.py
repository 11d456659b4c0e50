"""The frame around the pages, and what it shows while the engine is away."""

import re
import shlex

import pytest
from playwright.sync_api import expect

from tests.support.browser import served, tab
from tests.support.process import pipo_run

HIDE = """(hidden) => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


@pytest.fixture
def own(browser, site):
    """An engine that the test may end, a tab on it, and a way to change the installed version."""
    metadata = site.folder / "installed/pipo_pipelines-0.dist-info/METADATA"
    metadata.parent.mkdir(parents=True)

    def install(version):
        metadata.write_text(f"Metadata-Version: 2.1\nName: pipo-pipelines\nVersion: {version}\n")

    install("1.0")
    with (
        served(site.configure(auth="open"), PYTHONPATH=str(metadata.parents[1])) as engine,
        tab(browser, engine.url) as ui,
    ):
        engine.install, engine.env = install, {"PYTHONPATH": str(metadata.parents[1])}
        ui.allow_refusals(0, 502, 503)
        yield engine, ui


def come_back_to(page):
    page.evaluate(HIDE, False)


def screen(page):
    return page.get_by_role("alertdialog")


def test_it_naps_until_its_command_is_run_and_keeps_what_was_typed(own):
    engine, ui = own
    page = ui.open("/bots")
    ui.button("Add a bot").click()
    page.get_by_label("Name").fill("half-typed")
    engine.process.kill()
    engine.process.wait()
    come_back_to(page)
    expect(screen(page)).to_contain_text("Pipo is napping")
    page.keyboard.press("Escape")
    page.keyboard.press("Escape")
    ui.audit()
    _, *command = shlex.split(screen(page).locator("pre").inner_text())
    assert engine.site.pipo(*command, **engine.env).returncode == 0
    expect(screen(page)).to_have_count(0)
    expect(page.get_by_label("Name")).to_have_value("half-typed")
    expect(page.get_by_label("Name")).to_be_focused()


def test_stopping_says_what_drains_and_what_goes_on(own):
    engine, ui = own
    site = engine.site
    engine.start("orders")
    engine.post("/pipelines", file=site.write("aloof", input={"via": "push"}), detached=True)
    with pipo_run(site.define()):
        engine.post("/attach")
        page = ui.open("/settings")
        ui.button("Stop engine").click()
        fates = page.get_by_role("dialog").locator(".notice")
        expect(fates).to_have_text([f"These {each}" for each in (
            "drain, and start again with the next engineorders", "keep runningaloof, test"
        )])  # fmt: skip
        ui.audit()
        ui.button("Stop engine").click()
        expect(screen(page)).to_contain_text("You stopped the engine")
        assert engine.process.wait(20) == 0
        assert [bool(site.pid_of(each)) for each in ("orders", "aloof", "test")] == [0, 1, 1]


def test_a_new_version_is_offered_and_then_loaded(own):
    engine, ui = own
    page = ui.open("/settings")
    expect(page.get_by_role("definition").first).to_have_text("1.0")
    expect(ui.button("Restart now")).to_have_count(0)
    engine.install("2.0")
    come_back_to(page)
    expect(ui.button("Restart now")).to_be_visible()
    ui.audit()
    with page.expect_event("load"):
        ui.button("Restart now").click()
        expect(screen(page)).to_contain_text("Restarting…")
    expect(page.get_by_role("definition").first).to_have_text("2.0")
    expect(ui.button("Restart now")).to_have_count(0)


def test_a_restart_that_never_ends_gives_the_command(ui, engine):
    ui.allow_refusals(0)
    page, about = ui.page, engine.get("/engine") | {"code_changed": True}
    page.clock.install()
    page.route("**/api/engine", lambda route: route.fulfill(json=about))
    page.route("**/api/engine/restart", lambda route: route.fulfill(json={}))
    ui.open("/bots")
    ui.button("Restart now").click()
    expect(screen(page)).to_contain_text("Restarting…")
    page.route("**/api/auth", lambda route: route.abort())
    for _ in range(2):
        page.wait_for_event("requestfailed")
    expect(screen(page)).to_contain_text("Restarting…")
    page.clock.fast_forward(30_000)
    expect(screen(page)).to_contain_text(re.compile("has not come back.*pipo engine start"))
    ui.audit()
    about["engine_id"] = "another"
    page.unroute("**/api/auth")
    expect(screen(page)).to_have_count(0)


def test_a_reload_takes_the_files_from_the_cache(ui):
    page = ui.open("/bots")
    expect(page.get_by_text("No bots yet")).to_be_visible()
    page.reload()
    expect(page.get_by_text("No bots yet")).to_be_visible()
    entry = f"performance.getEntriesByName('{ui.url}/ui/core/dom.js')[0]"
    assert page.evaluate(f"{entry}.transferSize") < 1000


def test_another_tab_of_a_pipeline_keeps_the_focus_on_its_link(ui, engine):
    engine.start("tabbed")
    page = ui.open("/p/tabbed/logs")
    versions = page.locator("nav.tabs").get_by_role("link", name="Versions")
    versions.press("Enter")
    expect(page.get_by_role("heading", name="Version 1")).to_be_visible()
    expect(versions).to_be_focused()


@pytest.mark.parametrize(
    ("state", "words"), [({"ready": False}, "Waking up…"), ({"stopping": True}, "Winding down…")]
)
def test_an_engine_that_starts_or_stops_is_waited_for(ui, engine, state, words):
    about = engine.get("/engine")
    ui.page.route("**/api/engine", lambda route: route.fulfill(json=about | state))
    page = ui.open("/bots")
    expect(screen(page)).to_contain_text(words)
    about |= state
    state = {"ready": True, "stopping": False}
    expect(screen(page)).to_have_count(0)
    expect(page.get_by_text("No bots yet")).to_be_visible()


def test_one_lost_request_is_no_nap(ui):
    ui.allow_refusals(0)
    page = ui.open("/bots")
    expect(page.get_by_text("No bots yet")).to_be_visible()
    page.evaluate("addEventListener('beforetoggle', () => { window.napped = true }, true)")
    page.route("**/api/auth", lambda route: route.abort(), times=1)
    with page.expect_event("requestfailed"), page.expect_response("**/api/auth"):
        come_back_to(page)
    assert not page.evaluate("window.napped")


def test_a_hidden_tab_asks_nothing_so_the_engine_may_sleep(ui):
    ui.page.clock.install()
    page = ui.open("/settings")
    expect(page.get_by_text("with no cap")).to_be_visible()
    page.evaluate(HIDE, True)
    page.wait_for_load_state("networkidle")
    page.evaluate("""() => {
      const real = fetch;
      window.asked = [];
      window.fetch = (url, request) => (asked.push(url), real(url, request));
    }""")
    page.clock.fast_forward("05:00")
    assert page.evaluate("asked") == []
    come_back_to(page)
    assert "/api/auth" in page.evaluate("asked")


def test_the_skip_link_comes_first_and_keeps_the_address(ui):
    page = ui.open("/bots")
    expect(page.get_by_text("No bots yet")).to_be_visible()
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to content")).to_be_in_viewport()
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(ui.button("Add a bot")).to_be_focused()
    expect(page).to_have_url(f"{ui.url}/ui/#/bots")


def test_another_page_starts_at_its_top_but_another_query_does_not(ui):
    ui.page.set_viewport_size({"width": 390, "height": 250})
    page = ui.open("/settings")
    ui.button("Stop engine").focus()
    page.evaluate("location.hash = '/settings?folder=~'")
    expect(page.get_by_label("Type a path")).to_have_value("~")
    expect(ui.button("Stop engine")).to_be_focused()
    assert page.evaluate("scrollY") > 0
    page.evaluate("location.hash = '/bots'")
    expect(page.get_by_text("No bots yet")).to_be_attached()
    expect(page.get_by_role("main")).to_be_focused()
    assert page.evaluate("scrollY") == 0
