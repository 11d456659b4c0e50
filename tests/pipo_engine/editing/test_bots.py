import json

import keyring
import pytest

from pipo_engine.editing.bots_file import BotStore
from pipo_engine.operations.table import OPERATIONS
from pipo_lang.errors import PipoError
from pipo_runner.config.loading import load_bots
from pipo_runner.home import Home
from pipo_runner.operations.validation import read_arguments
from tests.pipo_connectors.telegram.bot_api import ADA, TOKEN, BotApi, refusal
from tests.support.keyrings import use_keyring
from tests.support.web import Reply
from tests.support.workspace import until

SECRET = TOKEN.partition(":")[2]
OTHER = "77:another-secret"


@pytest.fixture
def entries(monkeypatch):
    use_keyring(monkeypatch, "tests.support.keyrings.InMemory")
    return keyring.get_keyring().entries


def save(home, name="main", **change):
    return BotStore(home).save(read_arguments("save_bot", {"name": name, **change}, OPERATIONS))


def names(listing):
    return listing["telegram"]["default"], [each["name"] for each in listing["telegram"]["bots"]]


async def test_a_token_goes_to_the_keyring_and_a_pipeline_finds_it(site, entries):
    api = BotApi()
    async with api.served() as url:
        saved = save(site.at, token=f" {TOKEN}\n", api=url, allow=[ADA])
        async with site.define(input={"via": "telegram"}).running(bots=load_bots(site.at)):
            await until(lambda: api.polls)
    (bot,) = saved["telegram"]["bots"]
    assert (bot["token"], bot["token_in"], bot["bot_id"]) == (None, "keyring", "4242")
    assert "warning" not in saved
    assert list(entries.values()) == [TOKEN]
    assert SECRET not in site.text(site.at.bots_file)


@pytest.mark.parametrize("backend", ["fail", "null"])
def test_with_no_keyring_the_private_file_holds_it(site, monkeypatch, backend):
    use_keyring(monkeypatch, f"keyring.backends.{backend}.Keyring")
    saved, file = save(site.at, token=TOKEN), site.home / "bots.json"
    assert "no keyring" in saved["warning"]
    assert BotStore(site.at).all()["telegram"]["bots"][0]["token_in"] == "file"
    assert SECRET not in json.dumps(saved)
    assert (TOKEN in file.read_text(), file.stat().st_mode & 0o777) == (True, 0o600)


@pytest.mark.parametrize("backend", ["Locked", "Indiscreet"])
def test_a_keyring_that_refuses_is_not_passed_over(site, monkeypatch, backend):
    use_keyring(monkeypatch, f"tests.support.keyrings.{backend}")
    with pytest.raises(PipoError, match="not saved") as caught:
        save(site.at, token=TOKEN)
    assert SECRET not in caught.value.message
    assert not (site.home / "bots.json").exists()


def test_the_keyring_holds_just_what_each_home_uses(site, entries, tmp_path):
    other = Home.at(str(tmp_path / "other"))
    entries["mine", "bot"] = "the owner's own"
    save(other, token=OTHER)
    save(site.at, token=TOKEN)
    save(site.at, "own", token="keyring:mine/bot")
    save(site.at, token="9:rotated", rename="renamed")
    assert sorted(entries.values()) == [OTHER, "9:rotated", "the owner's own"]
    (tmp_path / "other" / "bots.json").write_text(site.text(site.at.bots_file))
    BotStore(other).delete("renamed")  # a copy of a home leaves the original's entries
    assert "9:rotated" in entries.values()
    BotStore(site.at).delete("renamed")
    BotStore(site.at).delete("own")
    assert sorted(entries.values()) == [OTHER, "the owner's own"]


def test_what_is_left_out_stays_and_null_or_empty_clears(site):
    def main(**change):
        (bot,) = save(site.at, **change)["telegram"]["bots"]
        return bot["token"], bot["allow"], bot["poll_every"]

    assert main(token="env:BOT", allow=[1, -2], poll_every="5s") == ("env:BOT", [1, -2], "5s")
    assert main(poll_every="") == ("env:BOT", [1, -2], "25s")
    assert main(allow=None, api=None) == ("env:BOT", [], "25s")
    assert main(allow=[3.0]) == ("env:BOT", [3], "25s")


def test_one_bot_is_always_the_default(site):
    for name in "abc":
        listing = save(site.at, name, token="env:BOT")
    assert names(listing) == ("a", ["a", "b", "c"])
    assert names(save(site.at, "b", default=True)) == ("b", ["a", "b", "c"])
    assert names(save(site.at, "b", rename="z")) == ("z", ["a", "z", "c"])
    assert names(save(site.at, "c", default=False)) == ("z", ["a", "z", "c"])
    assert names(save(site.at, "z", default=False)) == ("a", ["a", "z", "c"])
    assert names(BotStore(site.at).delete("a")) == ("z", ["z", "c"])


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"name": "new"}, "bad_request"),
        ({"name": "Main"}, "bad_request"),
        ({"token": None}, "bad_request"),
        ({"token": f"bot{TOKEN}"}, "bad_request"),
        ({"token": "file:/a\x85b"}, "bad_request"),
        ({"token": "keyring:pipo-bots-000000000000/1-0000000000000000"}, "bad_request"),
        ({"allow": ["1"]}, "bad_request"),
        ({"poll_every": "10ms"}, "bad_request"),
        ({"poll_every": "often"}, "bad_request"),
        ({"api": TOKEN, "token": TOKEN}, "bad_request"),
        ({"api": f"http://bots.test/bot{TOKEN}", "token": TOKEN}, "bad_request"),
        ({"api": "http://elsewhere.test"}, "bad_request"),
        ({"api": None}, "bad_request"),
        ({"rename": "second"}, "conflict"),
        ({"name": "new", "rename": "newer", "token": TOKEN}, "not_found"),
    ],
)
def test_a_bad_change_is_refused_whole(site, entries, change, code):
    save(site.at, token=TOKEN, api="http://bots.test")
    save(site.at, "second", token="env:BOT")
    before = site.text(site.at.bots_file), dict(entries)
    with pytest.raises(PipoError) as caught:
        save(site.at, **change)
    assert caught.value.code == code
    assert SECRET not in caught.value.message + caught.value.hint
    assert (site.text(site.at.bots_file), entries) == before


async def test_a_damaged_file_is_refused_and_left_alone(site, entries):
    file, damaged = site.home / "bots.json", f'{{"telegram": {{"bots": {{"a": "{TOKEN}"'
    file.write_text(damaged)
    async with site.configure(listen=None).engine() as (engine, _):
        for op, args in [
            ("bots", {}),
            ("save_bot", {"name": "b", "token": OTHER}),
            ("delete_bot", {"name": "a"}),
            ("test_bot", {"name": "a"}),
        ]:
            with pytest.raises(PipoError, match=r"bots\.json") as caught:
                await engine.perform(op, args)
            assert SECRET not in caught.value.message
    assert (file.read_text(), entries) == (damaged, {})


async def test_a_test_says_who_the_bot_is_and_never_its_token(site, entries):
    async def tested(**change):
        await engine.perform("save_bot", {"name": "main", **change})
        result = await engine.perform("test_bot", {"name": "main"})
        assert SECRET[:12] not in json.dumps(result)
        return result

    api, me = BotApi(), {"id": 4242, "is_bot": True, "first_name": "Echo", "username": "echo_bot"}
    api.refusals["getMe"] = [
        Reply(200, {"ok": True, "result": me}),
        refusal(404, f"no /bot{TOKEN}/getMe"),
        refusal(404, "." * 275 + TOKEN),
        Reply(200, b"<html>"),
    ]
    async with site.configure(listen=None).engine(BOT=OTHER, KEY="hunter2") as (engine, _):
        async with api.served() as url:
            known = await tested(token=TOKEN, api=url)
            assert known == {"ok": True, "id": 4242, "username": "echo_bot", "name": "Echo"}
            assert "no /bot***/getMe" in (await tested())["error"]
            assert "404" in (await tested())["error"]
            assert "not the Bot API's" in (await tested())["error"]
            assert "401" in (await tested(token="env:BOT"))["error"]
            assert "not a Telegram token" in (await tested(token="env:KEY"))["error"]
            assert "UNSET" in (await tested(token="env:UNSET"))["error"]
        assert not (await tested(token=TOKEN))["ok"]
    assert SECRET not in site.log()
