"""The pages before a login, and the owner's part of the settings."""

import re
from urllib.parse import urlencode

import argon2
import pytest
from aiosmtpd.controller import Controller
from playwright.sync_api import expect

from pipo_engine.access.account import Account
from pipo_engine.access.files import OwnerFiles
from pipo_runner.live.waiting import now_ms
from tests.pipo_engine.access.test_mailing import Inbox
from tests.support.api import shared_site
from tests.support.browser import served, tab
from tests.support.engine import free_port
from tests.support.oauth import CHALLENGE
from tests.support.process import wait_for
from tests.support.web import Reply, serving
from tests.webui.background import in_background

PASSWORD, NEW = "the first password", "the second password"
CHEAP_HASH = argon2.PasswordHasher(time_cost=1, memory_cost=8, parallelism=1).hash(PASSWORD)


@pytest.fixture(scope="module")
def inbox():
    inbox = Inbox()
    inbox.port = free_port()
    server = Controller(inbox, "127.0.0.1", inbox.port, server_hostname="test")
    server.start()
    yield inbox
    server.stop()


@pytest.fixture(scope="module")
def mailing_engine(browser, inbox, tmp_path_factory):
    mail = {"host": "127.0.0.1", "port": inbox.port, "secure": "none", "from": "pipo@example.com"}
    with shared_site(tmp_path_factory) as site, served(site.configure(mail=mail)) as engine:
        yield engine


@pytest.fixture
def engine(mailing_engine, inbox):
    account = Account(OwnerFiles(mailing_engine.site.at))
    account.reset("ada", CHEAP_HASH, now_ms())
    account.set_email("ada@example.com")
    inbox.mails.clear()
    return mailing_engine


def log_in(ui, password=PASSWORD):
    ui.page.get_by_label("Username", exact=True).fill("ada")
    ui.page.get_by_label("Password", exact=True).fill(password)
    ui.page.keyboard.press("Enter")


def at_settings(ui):
    page = ui.open("/settings")
    log_in(ui)
    expect(page.get_by_text("Logged in as ada")).to_be_visible()
    return page


def choose_password(page, label, password, again=None):
    page.get_by_label(label, exact=True).fill(password)
    page.get_by_label("Type it again").fill(again or password)


def tabs_history(page):
    return " ".join(page.evaluate("navigation.entries().map((entry) => entry.url)"))


def test_the_first_visit_creates_the_owner(browser, site):
    with served(site) as engine, tab(browser, engine.url) as ui:
        page = ui.open("/login?next=/bots")
        expect(page).to_have_url(f"{ui.url}/ui/#/setup?next=%2Fbots")
        code = engine.get("/auth")["setup_code"]
        page.goto("about:blank")
        page.goto(site.pipo("ui", "--no-open").stdout.strip())
        expect(page.get_by_label("Setup code")).to_have_value(code)
        expect(page.get_by_label("Username")).to_be_focused()
        page.get_by_label("Username").fill("grace")
        choose_password(page, "Password", NEW, again=PASSWORD)
        ui.button("Create the owner").click()
        expect(page.get_by_role("alert")).to_contain_text("The two passwords differ")
        ui.audit()
        choose_password(page, "Password", NEW)
        ui.button("Create the owner").click()
        expect(page.get_by_role("navigation", name="Main")).to_be_visible()
        assert code not in tabs_history(page)
        assert engine.get("/auth")["owner"]

        ui.allow_refusals(401)
        ui.open("/settings")
        expect(page.get_by_text("cannot send mail until")).to_be_visible()
        ui.button("Log out").click()
        page.get_by_role("link", name="Forgot your password?").click()
        expect(page.locator("pre")).to_have_text("pipo owner reset")


def test_a_stranger_logs_in_with_no_failed_request_and_lands_where_they_asked(ui):
    page = ui.open("/settings?folder=%2Fa%26b")
    expect(page.get_by_label("Username")).to_have_attribute("autocomplete", "username")
    expect(page.get_by_label("Password")).to_have_attribute("autocomplete", "current-password")
    expect(page.get_by_role("navigation")).to_have_count(0)
    ui.audit()
    assert not ui.complaints
    ui.allow_refusals(404)
    page.get_by_role("link", name="Forgot your password?").click()
    page.get_by_role("link", name="Back to the login").click()
    log_in(ui)
    expect(page.get_by_label("Type a path")).to_have_value("/a&b")


@pytest.mark.parametrize("next", ["elsewhere", "/login", "/setup"])
def test_a_way_back_that_leads_nowhere_ends_at_the_pipelines(ui, next):
    page = ui.open(f"/login?next={next}")
    log_in(ui)
    expect(page).to_have_url(f"{ui.url}/ui/#/")
    expect(page.get_by_role("heading", name="Pipelines", exact=True)).to_be_visible()
    expect(page.locator(".loading")).to_have_count(0)


def test_a_session_that_ends_leads_to_the_login_and_back(ui, engine):
    ui.allow_refusals(401)
    page = at_settings(ui)
    engine.post("/auth/logout-all")
    page.get_by_role("link", name="Bots").click()
    log_in(ui)
    expect(page.get_by_text("No bots yet")).to_be_visible()


def test_a_client_from_another_site_waits_for_the_login_and_is_then_let_in(ui, engine):
    page, consent = ui.page, re.compile(r"/ui/#/connect/[\w-]+$")
    html = ["<link rel=icon href=data:,>"]
    answer = serving(lambda _: Reply(200, "".join(html), {"content-type": "text/html"}))
    with in_background(answer) as other:
        home = f"http://localhost:{other.port}/"
        metadata = {"client_name": "Visitor", "redirect_uris": [home]}
        client = engine.client.post("/oauth/register", json=metadata).json()["client_id"]
        asked = {"client_id": client, "redirect_uri": home, "response_type": "code"}
        asked |= {"code_challenge": CHALLENGE, "code_challenge_method": "S256"}
        html.append(f'<a href="{ui.url}/oauth/authorize?{urlencode(asked)}">Go</a>')
        for needs_login in (True, False):
            page.goto(home)
            page.get_by_role("link").click()
            if needs_login:
                expect(page.get_by_text("An agent asks to connect")).to_be_visible()
                log_in(ui)
            expect(page.get_by_role("navigation", name="Main")).to_be_visible()
            expect(page).to_have_url(consent)
        expect(page.get_by_role("link", name="Agents 2 waiting")).to_be_visible()
        ui.button("Approve").click()
        expect(page).to_have_url(re.compile(rf"^{home}\?.*code="))


def test_too_many_wrong_passwords_say_how_long_to_wait(ui):
    ui.allow_refusals(401, 429)
    page = at_settings(ui)  # from now on this browser has a count of its own
    ui.button("Log out").click()
    for _ in range(5):
        with page.expect_response("**/auth/login"):
            log_in(ui, "a wrong password")
        expect(page.locator("form[aria-busy]")).to_have_count(0)
        expect(page.get_by_role("alert")).to_contain_text("The name or the password is wrong")
    log_in(ui)
    expect(page.get_by_role("alert")).to_contain_text(re.compile(r"Too many.*again in \d+ s"))


def test_a_mailed_link_sets_a_password_once(ui, inbox):
    ui.allow_refusals(400, 401)
    page = ui.open("/forgot")
    page.get_by_label("Username or email").fill("ada@example.com")
    ui.button("Send a reset link").click()
    expect(page.get_by_text("Check your inbox")).to_be_visible()
    ui.audit()
    wait_for(lambda: inbox.mails)
    link, token = re.search(r"(\S+/reset/(\S+))", inbox.mails[0].get_content()).groups()

    page.goto(link)
    choose_password(page, "New password", NEW)
    expect(page.locator("[autocomplete=new-password]")).to_have_count(2)
    ui.button("Set password and log in").click()
    expect(page.get_by_role("navigation", name="Main")).to_be_visible()
    assert token not in tabs_history(page)

    page.goto(link)
    choose_password(page, "New password", PASSWORD)
    ui.button("Set password and log in").click()
    expect(page.get_by_role("alert")).to_contain_text("wrong, used or expired")
    ui.audit()
    page.context.clear_cookies()
    ui.open("/bots")
    log_in(ui, NEW)
    expect(page.get_by_text("No bots yet")).to_be_visible()


def test_the_address_is_changed_tried_and_removed(ui, engine, inbox):
    page = at_settings(ui)
    page.get_by_label("Email").fill("new@example.com")
    ui.button("Save").click()
    expect(page.get_by_text("Email saved")).to_be_visible()
    ui.button("Send test email").click()
    expect(page.get_by_text("Sent a test to new@example.com")).to_be_visible()
    assert [mail["to"] for mail in inbox.mails] == ["new@example.com"]
    page.get_by_label("Email").fill("")
    ui.button("Save").click()
    expect(ui.button("Send test email")).to_have_count(0)
    assert engine.get("/auth")["email"] is None


def test_the_password_is_changed_and_every_session_ended(ui, engine):
    ui.allow_refusals(401, 403)
    page = at_settings(ui)
    page.get_by_text("Change your password").click()
    page.get_by_label("Current password").fill("not this one")
    choose_password(page, "New password", NEW)
    ui.button("Change password").click()
    expect(page.get_by_role("alert")).to_contain_text("The current password is wrong")
    ui.audit()
    page.get_by_label("Current password").fill(PASSWORD)
    ui.button("Change password").click()
    expect(page.get_by_text("Password changed")).to_be_visible()
    expect(page.get_by_label("Current password")).to_have_value("")

    engine.post("/auth/login", username="ada", password=NEW)
    ui.button("Log out everywhere").click()
    ui.button("Log out everywhere").click()
    expect(page.get_by_role("heading", name="Welcome back")).to_be_visible()
    assert engine.client.get("/api/engine", headers={"authorization": ""}).status_code == 401
