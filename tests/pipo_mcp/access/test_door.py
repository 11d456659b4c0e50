"""What a request to /mcp must pass, and the tokens that need no login."""

import os
import subprocess
import threading

import httpx
import pytest
import trio

from pipo_engine.access.key import ensure_key, read_key
from pipo_engine.telemetry import references
from pipo_lang.errors import PipoError
from tests.support.api import JSON, bearer, refusal
from tests.support.workspace import until

TOKEN = "sixteen-letters!"
AGENT = JSON | {"authorization": f"Bearer {TOKEN}"}
BOT = {"name": "bot", "token": "env:BOT", "scope": "operate", "pipelines": ["a"]}


def with_bot(site, **engine):
    return site.configure(mcp={"tokens": [BOT]}, **engine).engine(BOT=TOKEN)


async def test_each_rule_has_its_status(site, whoami):
    async with with_bot(site, public_url="https://pipo.example") as (_, client):
        assert await whoami(client, TOKEN) == ["bot", "operate", ["a"]]
        for headers, status in [
            ({"origin": "http://localhost:6274"}, 200),
            ({"origin": "https://[::1]"}, 200),
            ({"origin": "https://pipo.example", "host": "pipo.example"}, 200),
            ({"origin": "null"}, 403),
            ({"origin": ""}, 403),
            ({"origin": "http://localhost.other.example"}, 403),
            ({"origin": "https://pipo.example:8443"}, 403),
            ({"host": "other.example"}, 403),
            ({"content-type": "text/plain"}, 415),
            ({"authorization": f"Basic {TOKEN}"}, 401),
            ({"authorization": f"Bearer {TOKEN[:-1]}"}, 401),
            ({"authorization": b"Bearer \xff"}, 401),
        ]:
            response = await client.post("/mcp", headers=AGENT | headers)
            assert response.status_code == status, headers
        for method in ("GET", "DELETE", "OPTIONS"):
            response = await client.request(method, "/mcp", headers=AGENT)
            assert (response.status_code, response.headers["allow"]) == (405, "POST")
        assert (await client.post("/mcp/", content=b" " * 2**22, headers=AGENT)).is_success


async def test_a_refusal_does_not_wait_for_the_body(site):
    async def status_of(port, token, length):
        async with await trio.open_tcp_stream("127.0.0.1", port) as stream:
            head = f"POST /mcp HTTP/1.1\r\nhost: localhost\r\ncontent-length: {length}\r\n"
            head += f"content-type: application/json\r\nauthorization: Bearer {token}\r\n\r\n"
            await stream.send_all(head.encode())
            return int((await stream.receive_some()).split()[1])

    async with with_bot(site) as (engine, _):
        with trio.fail_after(20):
            assert await status_of(engine.presence.listen, "wrong", 10) == 401
            assert await status_of(engine.presence.listen, TOKEN, 2**22 + 1) == 413


@pytest.mark.parametrize("auth", ["owner", "open"])
async def test_the_owners_credentials_do_not_open_it(site, auth):
    async with with_bot(site, auth=auth) as (engine, client):
        if auth == "owner":
            code = (await engine.perform("owner_setup"))["setup_code"]
            body = {"code": code, "username": "ada", "password": "a long password"}
            await client.post("/api/auth/setup", json=body)
        assert (await client.get("/api/engine")).is_success
        metadata = f"{engine.presence.local_url}/.well-known/oauth-protected-resource"
        challenge = f'Bearer resource_metadata="{metadata}"'
        for headers, more in [({}, ""), (bearer(site), ', error="invalid_token"')]:
            response = await client.post("/mcp", json={}, headers=headers)
            assert refusal(response) == (401, "unauthorized")
            assert response.headers["www-authenticate"] == challenge + more


async def test_only_an_agents_call_keeps_the_engine_awake(site, whoami, monkeypatch):
    async with with_bot(site) as (engine, client):
        stirs = []
        monkeypatch.setattr(engine.wakefulness, "stir", lambda: stirs.append(True))
        await whoami(client, "wrong")
        assert not stirs
        await whoami(client, TOKEN)
        await until(lambda: stirs)


async def test_an_unfit_static_token_is_logged_and_skipped(site, whoami):
    ensure_key(site.at)
    values = {"SHORT": "fifteen-letters", "ONE": "s" * 20, "TWO": "s" * 20, "GOOD": TOKEN}
    values["KEY"] = read_key(site.at)
    tokens = [{"name": name.lower(), "token": f"env:{name}"} for name in (*values, "UNSET")]
    async with site.configure(mcp={"tokens": tokens}).engine(**values) as (engine, client):
        listed = (await engine.perform("mcp_grants"))["tokens"]
        assert listed == [{"name": "good", "scope": "read", "pipelines": None}]
        assert [await whoami(client, values[name]) for name in ("SHORT", "ONE", "KEY")] == [401] * 3
        assert engine.masker.mask(f"a {TOKEN}") == "a ***"
    assert site.log().count("is skipped:") == 4
    assert not any(value in site.log() for value in values.values())


async def test_a_slow_store_holds_up_only_its_own_token(site, whoami, monkeypatch):
    unlocked, resolve = threading.Event(), references.resolve_secrets

    def slowly(named, *others, **options):
        assert "env:SLOW" not in named.values() or unlocked.wait(20)
        return resolve(named, *others, **options)

    async def call_slow():
        answers.append(await whoami(client, "s" * 16))

    monkeypatch.setattr(references, "resolve_secrets", slowly)
    site.configure(mcp={"tokens": [{"name": "slow", "token": "env:SLOW"}, BOT]})
    async with site.engine(BOT=TOKEN, SLOW="s" * 16) as (_, client), trio.open_nursery() as calls:
        answers = []
        calls.start_soon(call_slow)
        assert (await whoami(client, TOKEN))[0] == "bot"
        assert not answers
        unlocked.set()
    assert answers == [["slow", "read", None]]


async def test_a_lent_token_ends_with_its_process(site, whoami):
    async with site.engine() as (engine, client):
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:  # noqa: ASYNC220
            terms = {"name": "local", "scope": "edit", "pid": process.pid}
            token = (await engine.perform("lend_mcp_token", terms))["token"]
            assert await whoami(client, token) == ["local", "edit", None]
        assert await whoami(client, token) == 401
        with pytest.raises(PipoError, match="no process"):
            await engine.perform("lend_mcp_token", terms)
        for name in ("two\nlines", "line\n"):
            with pytest.raises(PipoError, match="'name'"):
                await engine.perform("lend_mcp_token", {"name": name, "pid": os.getpid()})


def test_the_sdk_is_loaded_only_for_an_agent(site):
    site.configure(mcp={"tokens": [BOT]})
    with (
        site.pipod(BOT=TOKEN, PYTHONPROFILEIMPORTTIME="1") as process,
        httpx.Client(base_url=process.url, verify=False, trust_env=False, timeout=60) as client,
    ):
        assert client.post("/mcp", json={}, headers=bearer(site)).status_code == 401
        assert client.get("/.well-known/oauth-authorization-server").is_success
        for path in ("/api/openapi.json", "/api/mcp/grants", "/api/oauth/requests"):
            assert client.get(path, headers=bearer(site)).is_success
        assert " mcp.server" not in site.log()
        client.post("/mcp", json={}, headers=AGENT)
        assert " mcp.server" in site.log()
