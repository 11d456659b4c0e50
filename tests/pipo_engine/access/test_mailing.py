import re
import threading
from email import message_from_bytes
from email.policy import default

import pytest
import trio
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from pipo_runner.live.waiting import until
from tests.support.engine import free_port

NEW = "the second password"
SMTP_PASSWORD = "the mail server's password"

pytestmark = pytest.mark.filterwarnings("ignore:Requiring AUTH while not requiring TLS")


class Inbox:
    def __init__(self):
        self.mails = []
        self.reply = "250 OK"
        self.may_answer = threading.Event()
        self.may_answer.set()

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.mails.append(message_from_bytes(envelope.content, policy=default))
        self.may_answer.wait(20)
        return self.reply

    async def link(self):
        with trio.fail_after(20):
            await until(lambda: self.mails)
        return re.search(r"(\S+)/ui/#/reset/(\S+)", self.mails[-1].get_content()).groups()


@pytest.fixture
def inbox(site, account):
    def check(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == SMTP_PASSWORD.encode(), handled=False)

    inbox, port = Inbox(), free_port()
    login = {"authenticator": check, "auth_required": True, "auth_require_tls": False}
    server = Controller(inbox, "127.0.0.1", port, server_hostname="test", **login)
    inbox.settings = {"host": "127.0.0.1", "port": port, "secure": "none", "user": "pipo"}
    inbox.settings |= {"from": "Pipo <pipo@example.com>", "password": "file:smtp"}
    (site.home / "smtp").write_text(SMTP_PASSWORD)
    site.configure(mail=inbox.settings)
    account.set_email("ada@example.com")
    server.start()
    yield inbox
    inbox.may_answer.set()
    server.stop()


async def test_a_mailed_link_sets_a_password_once(site, inbox, visit):
    async with visit() as (engine, earlier):
        await earlier.log_in()
        browser = earlier.another()
        await browser.post("forgot", {"host": "localhost:1"}, login=" ADA@example.com")
        address, token = await inbox.link()
        assert (address, inbox.mails[0]["to"]) == (engine.presence.local_url, "ada@example.com")
        assert await browser.outcome("reset", token=token, password="short") == "bad_request"
        assert (await browser.post("reset", token=token, password=NEW)).json() == {"user": "ada"}
        assert (await browser.access(), await earlier.access()) == (200, "login_required")
        assert await earlier.outcome("reset", token=token, password=NEW * 2) == "bad_request"
        assert await earlier.log_in(NEW) == 200
    assert token not in site.log()


async def test_forgot_answers_alike_without_waiting_for_the_mail(site, inbox, visit):
    site.configure(mail=inbox.settings, public_url="https://pipo.example/")
    inbox.may_answer.clear()
    async with visit() as (_, browser):
        answers = [await browser.post("forgot", login=login) for login in ("eve", "", "ada")]
        assert {(each.status_code, each.text) for each in answers} == {(202, answers[0].text)}
        assert (await inbox.link())[0] == "https://pipo.example"
        assert await browser.outcome("forgot", login="ada") == "rate_limited"
        assert await browser.log_in() == 200


async def test_only_the_owners_login_gets_a_mail(site, inbox, visit):
    site.configure(mail=inbox.settings, idle="1s")
    async with visit() as (engine, browser):
        await browser.post("forgot", login="eve@example.com")
        await engine.must_end.wait()
    assert not inbox.mails


async def test_a_link_that_was_not_delivered_is_withdrawn(site, inbox, visit):
    inbox.reply = "554 no"
    async with visit() as (_, browser):
        await browser.post("forgot", login="ada")
        _, token = await inbox.link()
        with trio.fail_after(20):
            await until(lambda: "no reset link was sent" in site.log())
        assert await browser.outcome("reset", token=token, password=NEW) == "bad_request"


async def test_a_test_mail_says_what_is_wrong(site, inbox, visit):
    (secret := site.home / "smtp").unlink()
    async with visit() as (_, browser):
        assert await browser.log_in() == 200
        assert (await browser.state())["mail"] is False
        assert await browser.outcome("test-mail") == "invalid_state"
        secret.write_text(SMTP_PASSWORD)

        assert (await browser.post("email", email=None)).json() == {"email": None}
        assert await browser.outcome("test-mail") == "invalid_state"
        await browser.post("email", email="grace@example.com")
        assert (await browser.post("test-mail")).json() == {"sent": True}
        assert inbox.mails[0]["to"] == "grace@example.com"
        assert (await browser.state())["mail"] is True

        inbox.reply = f"554 not with {SMTP_PASSWORD}"
        refused = await browser.post("test-mail")
        assert (refused.status_code, refused.json()["error"][-16:]) == (502, "554 not with ***")


async def test_without_a_mail_server_forgot_still_accepts(account, visit, bearer):
    account.set_email("ada@example.com")
    async with visit() as (_, browser):
        assert await browser.outcome("forgot", login="ada") == 202
        assert await browser.outcome("test-mail", bearer()) == "invalid_state"
