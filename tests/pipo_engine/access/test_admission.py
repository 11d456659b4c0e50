import re
import stat
import threading
from collections import Counter

import trio

from pipo_engine.access import admission
from pipo_engine.access.admission import Admission
from pipo_lang.errors import PipoError

OLD, NEW = "the first password", "the second password"


async def together(*calls):
    outcomes = Counter()

    async def run(call):
        outcomes.update([await call()])

    async with trio.open_nursery() as nursery:
        for call in calls:
            nursery.start_soon(run, call)
    return outcomes


async def test_the_logged_code_makes_one_owner(site, visit, bearer):
    async with visit() as (engine, browser):
        code = (await engine.perform("owner_setup"))["setup_code"]
        assert re.fullmatch(r"([A-HJ-NP-Z2-9]{4}-){3}[A-HJ-NP-Z2-9]{4}", code)
        assert await browser.access() == await browser.log_in() == "owner_setup_required"
        assert "setup_code" not in await browser.state()
        assert (await browser.state(**bearer()))["setup_code"] == code

        typed = code.lower().replace("-", "")
        good = {"code": typed, "username": "Ada", "password": NEW, "email": "ada@example.com"}
        assert await browser.outcome("setup", **good | {"code": "AAAA"}) == "forbidden"
        for wrong in [
            *({"username": name} for name in ("", "-a", "a b", "ada\n", "a" * 65, 7)),
            *({"password": password} for password in ("x" * 9, "x" * 1025, None)),
            *({"email": email} for email in ("ada", "a@b.c, d@e.f", "a@b.c\nBcc: d@e.f")),
            {"role": "admin"},
        ]:
            assert await browser.outcome("setup", **good | wrong) == "bad_request", wrong

        twice = [lambda: browser.outcome("setup", **good)] * 2
        assert await together(*twice) == {201: 1, "conflict": 1}
        assert await browser.outcome("setup", **good) == "conflict"
        assert await engine.perform("owner_setup") == {"setup_code": None}
        public = {"mode": "owner", "owner": True, "mail": False}
        own = {"user": "Ada", "via": "session", "email": "ada@example.com"}
        assert await browser.state() == public | own
        assert await browser.another().state() == public | dict.fromkeys(own)
    assert code in site.log()
    files = [site.home / "owner.json", site.home / "sessions.json"]
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
    kept = "".join(file.read_text() for file in files) + site.log()
    assert not [secret for secret in (NEW, *browser.cookies.values()) if secret in kept]


async def test_setup_revives_no_session_of_a_deleted_owner(site, account, visit):
    async with visit() as (engine, browser):
        await browser.log_in()
        (site.home / "owner.json").unlink()
        code = (await engine.perform("owner_setup"))["setup_code"]
        await browser.another().post("setup", code=code, username="ada", password=NEW)
        assert await browser.access() == "login_required"


async def test_logout_ends_one_session_and_logout_all_every_one(account, visit):
    async with visit() as (_, first):
        second, third = first.another(), first.another()
        for browser in (first, second, third):
            assert await browser.log_in(username="ADA") == 200
        copy = first.another(**first.cookies)
        assert await first.outcome("logout") == await first.outcome("logout") == 200
        assert (await copy.access(), await second.access()) == ("login_required", 200)
        for route in ("logout-all", "password", "email", "test-mail"):
            assert await first.outcome(route) == "login_required"
        await second.post("logout-all")
        assert await third.access() == "login_required"


async def test_a_new_password_ends_every_other_session(account, visit):
    async with visit() as (_, browser):
        await browser.log_in()
        copy = browser.another(**browser.cookies)
        assert await browser.outcome("password", current=NEW, password=NEW) == "forbidden"
        changed = await browser.post("password", current=OLD, password=NEW)
        assert changed.json() == {"changed": True}
        assert (await browser.access(), await copy.access()) == (200, "login_required")
        assert (await copy.log_in(OLD), await copy.log_in(NEW)) == ("login_failed", 200)


async def test_cookies_are_hidden_from_scripts_and_secure_behind_https(site, account, visit):
    for public_url, more in [(None, set()), ("https://pipo.example", {"Secure"})]:
        site.configure(public_url=public_url)
        async with visit() as (_, browser):
            headers = {"host": "pipo.example", "origin": public_url} if public_url else {}
            response = await browser.post("login", headers, username="ada", password=OLD)
        flags = [set(each.split("; ")[3:]) for each in response.headers.get_list("set-cookie")]
        assert flags == [{"HttpOnly", "SameSite=Strict", *more}] * 2


async def test_a_wrong_name_costs_and_says_what_a_wrong_password_does(
    site, account, visit, monkeypatch
):
    checked, real = [], admission.is_password
    monkeypatch.setattr(admission, "is_password", lambda *a: checked.append(a[1]) or real(*a))
    async with visit() as (_, browser):
        name = await browser.post("login", username="mistyped", password=OLD)
        password = await browser.post("login", username="ada", password=NEW)
    assert (name.status_code, name.text) == (401, password.text)
    assert checked == [account.owner().password_hash] * 2
    assert "mistyped" not in site.log()


async def test_parallel_guesses_are_all_counted_and_hashed_in_turn(account, visit, monkeypatch):
    in_use, may_finish, real = threading.Lock(), threading.Event(), admission.is_password
    refused = []

    def slow_check(*arguments):
        assert in_use.acquire(blocking=False)
        assert may_finish.wait(20)
        in_use.release()
        return real(*arguments)

    async def guess():
        # Nor does it help to claim another address.
        claimed = f"192.0.2.{len(refused)}"
        outcome = await browser.log_in(NEW, headers={"x-forwarded-for": claimed})
        refused.append(outcome)
        if len(refused) == 15:
            may_finish.set()
        return outcome

    monkeypatch.setattr(admission, "is_password", slow_check)
    async with visit() as (_, browser):
        assert await together(*[guess] * 20) == {"login_failed": 5, "rate_limited": 15}
        forged = {"x-forwarded-for": "192.0.2.99", "x-pipo-peer": "192.0.2.99"}
        right = await browser.post("login", forged, username="ada", password=OLD)
        assert right.status_code == 429
        assert 0 < int(right.headers["retry-after"]) <= 30


async def test_codes_links_and_current_passwords_are_limited_too(site, account, visit, bearer):
    async with visit() as (_, browser):
        for _ in range(2):
            assert await browser.outcome("reset", token="x", password=NEW) == "bad_request"
            change = {"current": NEW, "password": NEW}
            assert await browser.outcome("password", bearer(), **change) == "forbidden"
        (site.home / "owner.json").unlink()
        setup = {"code": "x", "username": "eve", "password": NEW}
        outcomes = [await browser.outcome("setup", **setup) for _ in range(2)]
        assert outcomes == ["forbidden", "rate_limited"]


async def test_strangers_cannot_lock_out_a_browser_that_has_logged_in(account, visit):
    async def guess_from(peer):
        try:
            await engine.part(Admission).log_in({"x-pipo-peer": peer}, username="", password="")
        except PipoError as error:
            return error.code

    async with visit() as (_, earlier):
        await earlier.log_in()
        await earlier.post("logout")
    account.reset("ada", account.owner().password_hash, 0)
    async with visit() as (engine, stranger):
        known = stranger.another(**earlier.cookies)
        for _ in range(5):
            await stranger.log_in(NEW)
        assert await stranger.another(pipo_device="made-up").log_in() == "rate_limited"
        assert await known.log_in() == 200

        outcomes = Counter([await guess_from(f"2001:db8:{n}::1") for n in range(26)])
        assert outcomes == {"login_failed": 25, "rate_limited": 1}
        assert await known.log_in() == 200
        assert await stranger.log_in() == "rate_limited"

        outcomes = Counter([await known.log_in(NEW) for _ in range(6)])
        assert outcomes == {"login_failed": 5, "rate_limited": 1}
