import json
import stat

import attrs
import pytest

from pipo_engine.access.guard import Guard
from pipo_engine.access.key import rotate_key
from pipo_lang.errors import PipoError, lone_error
from pipo_runner.live.waiting import now_ms

DAY = 86_400_000


async def test_the_key_is_private_masked_and_replaced_at_once(site, account, visit, bearer):
    file = site.home / "engine.key"
    file.write_text("too short\n")
    async with visit() as (engine, browser):
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        assert engine.masker.mask(file.read_text()) == "***\n"
        old = bearer()
        assert (await engine.part(Guard).caller_of(old)).name == "cli"
        rotate_key(site.at)
        assert await browser.access(**old) == "login_required"
        assert await browser.access(**bearer()) == 200
        assert engine.masker.mask(file.read_text()) == "***\n"
        for weak in ("", "too short"):
            file.write_text(weak)
            assert await browser.access(authorization=f"Bearer {weak}".strip()) == "login_required"


async def test_the_key_and_a_session_outlast_a_restart(account, visit, bearer):
    async with visit() as (_, browser):
        key = bearer()
        await browser.log_in()
    async with visit() as (_, later):
        assert await later.access(**key) == 200
        assert await later.another(**browser.cookies).access() == 200


async def test_use_extends_a_session_and_disuse_ends_it(account, visit):
    def last_use(days_ago):
        logins = account.files.read_logins()
        account.extend(logins.sessions[0].digest, now_ms() - days_ago * DAY)

    async with visit() as (_, browser):
        await browser.log_in()
        written = account.files.read_logins()
        assert await browser.access() == 200
        assert account.files.read_logins() == written
        last_use(13)
        assert await browser.access() == 200
        assert account.files.read_logins().live(account.owner(), now_ms() + 13 * DAY)
        last_use(14)
        assert await browser.access() == "login_required"


async def test_a_session_works_though_it_cannot_be_extended(site, account, visit):
    async with visit() as (_, browser):
        await browser.log_in()
        account.extend(account.files.read_logins().sessions[0].digest, now_ms() - DAY)
        (lock := site.home / "run/owner.lock").unlink()
        lock.mkdir()
        assert [await browser.access() for _ in range(3)] == [200] * 3
    assert site.log().count("a session was not extended") == 1


async def test_only_the_sessions_own_token_admits(account, visit):
    async with visit() as (engine, browser):
        await browser.log_in()
        token, device = browser.cookies["pipo_session"], browser.cookies["pipo_device"]
        digest = account.files.read_logins().sessions[0].digest
        for wrong in (digest, device, token[:-1], ""):
            assert await browser.another(pipo_session=wrong).access() == "login_required"
        beside_others = {"cookie": f'a="; pipo_session=x; pipo_session={token}'}
        caller = await engine.part(Guard).caller_of(beside_others | {"authorization": "Basic eA=="})
        assert (caller.name, caller.via) == ("ada", "session")


async def test_open_mode_has_no_login_but_keeps_other_sites_out(site, visit):
    site.configure(auth="open")
    async with visit() as (engine, browser):
        assert (await engine.part(Guard).caller_of({})).name == "api"
        assert await browser.access() == 200
        assert await browser.access(origin="https://other.example") == "forbidden"
        assert await browser.access(host="other.example") == "forbidden"
        assert (await browser.state())["mode"] == "open"
        routes = "setup login logout logout-all password email test-mail forgot reset"
        assert {(await browser.post(route)).status_code for route in routes.split()} == {409}
        assert await engine.perform("owner_setup") == {"setup_code": None}
    assert "setup code" not in site.log()


@pytest.mark.parametrize("name", ["owner.json", "sessions.json"])
@pytest.mark.parametrize("content", ["", '{"a": ', "{}", "null", '{"sessions": [7]}'])
async def test_a_damaged_file_refuses_the_start_and_is_left_alone(site, name, content):
    site.configure(listen=None)
    (site.home / name).write_text(content)
    with pytest.raises(PipoError, match=f"{name} is damaged") as refusal, lone_error():
        async with site.engine():
            pass
    assert "pipo owner reset" in refusal.value.hint
    assert (site.home / name).read_text() == content


@pytest.mark.parametrize(
    "change", [{"password_hash": ""}, {"epoch": "1"}, {"username": None}, {"created_at": "then"}]
)
def test_a_wrong_field_is_damage(site, account, change):
    (site.home / "owner.json").write_text(json.dumps(attrs.asdict(account.owner()) | change))
    with pytest.raises(PipoError, match="is damaged"):
        account.files.owner.read()


def test_a_link_to_nowhere_is_not_the_absence_of_an_owner(site, account):
    (file := site.home / "owner.json").unlink()
    file.symlink_to("unmounted")
    with pytest.raises(PipoError, match="cannot be read"):
        account.files.owner.read()


@pytest.mark.parametrize("name", ["owner.json", "sessions.json"])
async def test_damage_under_a_running_engine_admits_only_the_key(
    site, account, visit, bearer, name
):
    async with visit() as (_, browser):
        await browser.log_in()
        file = site.home / name
        whole = file.read_text()
        file.write_text(whole[:20])
        for path in ("/api/engine", "/api/auth"):
            error = (await browser.send("GET", path)).json()["error"]
            assert error.startswith(f"<home>/{name} is damaged")
        assert await browser.log_in() == "config"
        setup = await browser.post("setup", code="", username="eve", password="x" * 10)
        assert not setup.is_success
        assert await browser.access(**bearer()) == 200
        assert file.read_text() == whole[:20]
        file.write_text(whole)
        assert await browser.access() == 200
