"""The bots page, against a stand-in for Telegram. The shared engine has no keyring."""

import pytest
from playwright.sync_api import expect

from tests.pipo_connectors.telegram.bot_api import TOKEN, BotApi
from tests.support.browser import BIG_ID, MARKUP, served, tab
from tests.support.web import Reply
from tests.webui.background import in_background

SECRET = TOKEN.partition(":")[2]


@pytest.fixture(autouse=True)
def no_bots(engine):
    (engine.site.home / "bots.json").unlink(missing_ok=True)


def card(page, name):
    return page.locator("pipo-bot").filter(has=page.get_by_role("heading", name=name, exact=True))


def press(page, name, label):
    card(page, name).get_by_role("button", name=label).click()


def test_a_bot_is_added_and_tested_and_its_token_never_shown_again(ui, engine):
    telegram, page = BotApi(), ui.open("/bots")
    me = {"id": 4242, "first_name": MARKUP, "username": "echo_bot"}
    telegram.refusals["getMe"] = [Reply(200, {"ok": True, "result": me})]
    expect(page.get_by_text("No bots yet")).to_be_visible()
    with in_background(telegram.served()) as url:
        ui.button("Add a bot").click()
        page.get_by_label("Name").fill("echo")
        expect(page.get_by_label("Token")).to_have_attribute("type", "password")
        page.get_by_label("Token").fill(TOKEN)
        page.get_by_label("Chats and users").fill("@ada")
        page.get_by_text("Advanced").click()
        page.get_by_label("Bot API server").fill(url)
        ui.button("Add").click()
        expect(page.get_by_role("alert")).to_contain_text("An id is a whole number")
        ui.audit()
        page.get_by_label("Chats and users").fill(f"-1001, {BIG_ID}")
        ui.button("Add").click()
        expect(card(page, "echo")).to_contain_text(f"-1001, {BIG_ID}")
        expect(page.get_by_text("There is no keyring")).to_be_visible()
        assert engine.get("/bots")["telegram"]["bots"][0]["allow"] == [-1001, BIG_ID]

        press(page, "echo", "Test")
        expect(card(page, "echo")).to_contain_text(f"knows it as {MARKUP} (@echo_bot)")
        ui.audit()
        press(page, "echo", "Edit")
        expect(page.get_by_label("Token")).to_have_value("")
        assert SECRET not in page.content()
        page.get_by_label("Token").fill("77:revoked")
        ui.button("Save").click()
        expect(card(page, "echo")).not_to_contain_text("It works")
        press(page, "echo", "Test")
        expect(card(page, "echo").get_by_role("alert")).to_contain_text("401")
    page.reload()
    expect(page.get_by_text("Tokens are kept in a file")).to_be_visible()


def test_bots_are_renamed_made_the_default_and_removed(ui, engine):
    ui.allow_refusals(409)
    engine.post("/bots/telegram/first", token=TOKEN)
    engine.post("/bots/telegram/second", token="env:SECOND")
    page = ui.open("/bots")
    press(page, "first", "Edit")
    page.get_by_label("Name").fill("second")
    ui.button("Save").click()
    expect(page.get_by_role("alert")).to_contain_text("already")
    page.get_by_label("Name").fill("renamed")
    ui.button("Save").click()
    expect(card(page, "renamed").locator("header")).to_contain_text("default")
    assert TOKEN in (engine.site.home / "bots.json").read_text()

    press(page, "second", "Make default")
    expect(card(page, "second").locator("header")).to_contain_text("default")
    press(page, "renamed", "Remove")
    ui.button("Remove").click()
    expect(page.locator("pipo-bot")).to_contain_text(["env:SECOND"])
    expect(page.get_by_text("Tokens are kept in a file")).to_have_count(0)
    telegram = engine.get("/bots")["telegram"]
    assert (telegram["default"], len(telegram["bots"])) == ("second", 1)


def test_a_token_in_the_keyring_is_shown_as_that(browser, site, request):
    keyring = {"PYTHON_KEYRING_BACKEND": "tests.support.keyrings.InMemory"}
    with (
        served(
            site.configure(auth="open"), PYTHONPATH=str(request.config.rootpath), **keyring
        ) as engine,
        tab(browser, engine.url) as ui,
    ):
        engine.post("/bots/telegram/safe", token=TOKEN)
        page = ui.open("/bots")
        expect(card(page, "safe")).to_contain_text("in the keyring")
        expect(page.locator(".notice")).to_have_count(0)
        ui.audit()


def test_adding_never_overwrites_a_bot(ui, engine):
    page = ui.open("/bots")
    ui.button("Add a bot").click()
    engine.post("/bots/telegram/main", token="env:MAIN")
    page.get_by_label("Name").fill("main")
    page.get_by_label("Token").fill(TOKEN)
    ui.button("Add").click()
    expect(page.get_by_role("alert")).to_contain_text("There is a bot main already")
    assert engine.get("/bots")["telegram"]["bots"][0]["token"] == "env:MAIN"
