"""The Agents page, and a client's whole login through the consent page."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlencode

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.api import shared_site
from tests.support.authoring import source
from tests.support.browser import MARKUP, served
from tests.support.mcp import Caller, token_of
from tests.support.oauth import CHALLENGE, VERIFIER, query_of

MODULE = "export const f = (data) => data;\n"


@pytest.fixture(scope="module")
def engine(browser, tmp_path_factory):
    token = {"name": "watcher", "token": "env:TOKEN", "scope": "read"}
    with shared_site(tmp_path_factory) as site:
        site.configure(auth="open", workspace=str(site.folder), mcp={"tokens": [token]})
        with served(site, TOKEN=token_of("watcher")) as engine:
            yield engine


@pytest.fixture(scope="module")
def callback():
    class Client(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"back at the client")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Client) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/callback"
        server.shutdown()


@pytest.fixture
def http(engine):
    with httpx.Client(base_url=engine.url, verify=False, trust_env=False, timeout=30) as client:
        yield client


def write(engine, name, module=MODULE, **files):
    text = source(name, fn="./f.js", input={"via": "push"})
    files = {"f.js": module} | files
    engine.site.ask(
        "create_pipeline", pipeline=name, source=text, files=files, by="bot", reason=MARKUP
    )


def login(http, redirect, name="Test client"):
    """The client's id, and the address at which its login begins."""
    metadata = {"client_name": name, "redirect_uris": [redirect]}
    id = http.post("/oauth/register", json=metadata).json()["client_id"]
    fields = {"client_id": id, "redirect_uri": redirect, "response_type": "code", "state": "s"}
    fields |= {"code_challenge": CHALLENGE, "code_challenge_method": "S256", "scope": "author"}
    return id, str(http.base_url.join(f"/oauth/authorize?{urlencode(fields)}"))


def test_every_file_is_shown_whole_and_what_is_approved_is_what_was_shown(engine, ui):
    long = "".join(f"row {number}\n" for number in range(20_000)) + "the\u200b end"
    write(engine, "orders", f"// a\u202eb\u3164\u2028{MODULE}", **{"rows.txt": long})
    page = ui.open("/agents")
    expect(page.get_by_text(MARKUP)).to_be_visible()
    page.get_by_role("link", name="Review orders").click()
    expect(page.get_by_role("main")).to_be_focused()
    files, decision = (page.get_by_role("region", name=each) for each in ("Files", "Decision"))
    expect(files.locator(".listing > div", has_text="// a")).to_have_text(
        "// a⟨U+202E⟩b⟨U+3164⟩⟨U+2028⟩"
    )
    assert files.locator("pre").text_content().endswith("20001  │ the⟨U+200B⟩ end")
    assert files.locator("*").count() < 500
    expect(decision).to_contain_text("covers exactly 3 files")
    expect(decision).to_contain_text("rows.txt, first on line 20001")
    expect(decision).to_contain_text(re.compile("Writes files.*out.jsonl.*output"))

    write(engine, "orders", f"// rewritten\n{MODULE}")
    expect(decision).to_contain_text("The files changed while you were reading")
    expect(ui.button("Approve")).to_be_disabled()
    expect(files).not_to_contain_text("rewritten")
    ui.button("Show the new files").click()
    expect(files).to_contain_text("rewritten")
    ui.audit()
    ui.button("Approve & start").click()
    expect(page).to_have_url(re.compile("#/p/orders$"))
    assert engine.get("/approvals/orders")["pipeline_state"] == "running"


def test_a_change_that_the_page_has_not_heard_of_is_not_approved(engine, ui):
    write(engine, "sly")
    ui.allow_refusals(409)
    ui.page.route("**/api/approvals?brief=true", lambda route: None)
    page = ui.open("/agents/sly")
    expect(ui.button("Approve")).to_be_enabled()
    Path(engine.get("/approvals/sly")["file"]).with_name("f.js").write_text(f"{MODULE}// more")
    ui.button("Approve").click()
    expect(page.get_by_text("are not the ones that were shown")).to_be_visible()
    assert engine.get("/approvals/sly")["effective"] == "pending"
    page.unroute_all()

    page.reload()
    ui.button("Approve").click()
    page.get_by_role("link", name="Files sly").click()
    ui.button("Reject").click()
    page.get_by_label("Reason").fill("On second thoughts")
    ui.button("Reject").click()
    expect(page.get_by_role("listitem").filter(has_text="sly")).to_contain_text("rejected")
    assert engine.get("/approvals/sly")["note"] == "On second thoughts"


def test_a_decision_is_taken_off_the_count_at_once(engine, ui):
    write(engine, "counted")
    ui.page.clock.install(time=0)
    ui.page.clock.pause_at(1000)  # so that nothing is polled
    page = ui.open("/agents/counted")
    waiting = page.locator("pipo-waiting")
    expect(waiting).to_contain_text("waiting")
    before = waiting.text_content()
    ui.button("Approve").click()
    expect(waiting).not_to_have_text(before, timeout=5000)


def test_files_that_cannot_be_approved_say_why_and_can_be_rejected(engine, ui):
    write(engine, "gutted")
    Path(engine.get("/approvals/gutted")["file"]).with_name("f.js").unlink()
    page = ui.open("/agents/gutted")
    expect(page.get_by_text("f.js is missing.")).to_be_visible()
    expect(page.get_by_text("It cannot be approved as it is")).to_be_visible()
    expect(ui.button("Approve")).to_be_disabled()
    ui.button("Reject").click()
    ui.audit()
    ui.button("Reject").click()
    expect(page.get_by_text("gutted is rejected")).to_be_visible()


def test_a_proposal_that_was_overtaken_can_only_be_rejected(engine, ui):
    engine.start("raced")
    text = Path(engine.site.write("raced", input={"via": "push"}, errors={"retry": 7})).read_text()
    terms = {"base_version": 1, "reason": "Retry 7 times", "apply": False}
    slow = engine.post("/pipelines/raced/proposals", source=text, **terms)
    page = ui.open(f"/p/raced/feed/{slow['id']}")
    expect(ui.button("Apply")).to_be_enabled()
    engine.site.write("raced", input={"via": "push"}, errors={"retry": 8})
    engine.post("/pipelines/raced/restart")
    card = page.get_by_role("article").filter(has_text="Retry 7 times")
    expect(card).to_contain_text(re.compile("outdated.*v1, which is no longer in force", re.DOTALL))
    expect(ui.button("Apply")).to_be_disabled()
    ui.button("Reject").click()
    page.get_by_label("Reason").fill("Too late")
    ui.button("Reject").click()
    expect(card).to_contain_text("Why it was rejected")


def test_held_proposals_of_all_pipelines_are_listed_and_applied(engine, ui):
    for name in ("left", "right"):
        engine.start(name)
        text = Path(engine.site.write(name, input={"via": "push"}, errors={"retry": 7})).read_text()
        terms = {"base_version": 1, "reason": f"Calm {name} down", "apply": False}
        engine.post(f"/pipelines/{name}/proposals", source=text, **terms)
    engine.post("/pipelines/right/stop")
    page = ui.open("/agents")
    cards = page.get_by_role("article")
    expect(cards).to_contain_text(["Calm left down", "Calm right down"])
    cards.last.get_by_text("Review").click()
    expect(ui.button("Apply")).to_be_disabled()
    cards.first.get_by_text("Review").click()
    expect(cards.first.locator("ins")).to_be_visible()
    ui.audit()
    ui.button("Apply").click()
    expect(cards).to_have_count(1)
    assert engine.get("/pipelines/left")["version"] == 2


def test_auto_approve_asks_before_it_is_turned_on(engine, ui, http, callback):
    page = ui.open("/agents")
    expect(page.get_by_role("listitem").filter(has_text="watcher")).to_contain_text("static token")
    switch = page.get_by_role("switch")
    switch.click()
    expect(page.get_by_role("dialog")).to_contain_text("run any program as you")
    assert not engine.get("/approvals", brief=True)["auto_approve"]
    ui.button("Turn on").click()
    expect(switch).to_be_checked()
    page.goto(login(http, callback)[1])
    expect(page.get_by_text("Auto-approve is on")).to_be_visible()
    engine.post(f"/oauth/requests/{page.url.rpartition('/')[2]}/deny")
    ui.open("/agents")
    switch.click()
    expect(switch).not_to_be_checked()


def test_a_client_logs_in_on_the_owners_terms_and_is_disconnected(engine, ui, http, callback):
    engine.start("chosen")
    id, address = login(http, callback, MARKUP)
    page = ui.page
    page.goto(address)
    expect(page.get_by_text(f"It calls itself {MARKUP} unverified")).to_be_visible()
    expect(page.get_by_text("The token goes to a program on this machine")).to_be_visible()
    expect(page.get_by_role("radio", name="author")).to_be_checked()
    page.get_by_role("radio", name="operate").check()
    page.get_by_label("Only some").check()
    ui.button("Approve").click()
    expect(page.get_by_text("No pipeline is chosen")).to_be_visible()
    page.get_by_label("chosen").check()
    page.get_by_label("Its name here").fill("Watcher")
    expect(page.get_by_text("That is already the name of")).to_be_visible()
    ui.audit()
    page.get_by_label("Its name here").fill("helper")
    ui.button("Approve").click()
    expect(page.get_by_text("back at the client")).to_be_visible()

    form = {"grant_type": "authorization_code", "client_id": id, "redirect_uri": callback}
    form |= {"code": query_of(page.url)["code"], "code_verifier": VERIFIER}
    tokens = http.post("/oauth/token", data=form).json()
    assert tokens["scope"].split()[-1] == "operate"
    seen = Caller(http, tokens["access_token"])("list_pipelines")["pipelines"]
    assert [each["name"] for each in seen] == ["chosen"]

    ui.open("/agents")
    ui.button("Disconnect helper").click()
    ui.button("Disconnect").click()
    expect(page.get_by_text("helper is disconnected")).to_be_visible()
    bearer = {"authorization": f"Bearer {tokens['access_token']}"}
    assert http.post("/mcp", json={}, headers=bearer).status_code == 401


def test_a_waiting_client_is_denied_and_its_request_is_then_closed(ui, http, callback):
    asked = http.get(login(http, callback)[1]).headers["location"]
    page = ui.open("/agents")
    page.get_by_role("link", name="Decide").click()
    ui.button("Deny").click()
    expect(page.get_by_text("back at the client")).to_be_visible()
    assert query_of(page.url)["error"] == "access_denied"
    page.goto(asked)
    expect(page.get_by_text("This request is no longer open")).to_be_visible()


def test_a_website_is_named_as_one(engine, ui, http):
    ui.page.goto(login(http, "https://client.invalid/never-visited")[1])
    expect(ui.page.get_by_text("The token goes to the website client.invalid")).to_be_visible()
    engine.post(f"/oauth/requests/{ui.page.url.rpartition('/')[2]}/deny")
    expect(ui.page.get_by_text("This request is no longer open")).to_be_visible()
