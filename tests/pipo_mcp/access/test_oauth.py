"""An OAuth login, from discovery to revocation."""

import json
import time

import httpx2
import pytest
import trio
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from pipo_engine.access.key import rotate_key
from pipo_lang.errors import PipoError, lone_error
from tests.support.api import JSON, bearer, owned, refusal
from tests.support.oauth import CALLBACK, Applicant, consenting, query_of
from tests.support.workspace import until

PUBLIC = "https://pipo.example"


@pytest.fixture
def skip(monkeypatch):
    """Move the wall clock on by some seconds."""
    ahead, real = [0], time.time_ns
    monkeypatch.setattr(time, "time_ns", lambda: real() + sum(ahead) * 10**9)
    monkeypatch.setattr(time, "time", lambda: time.time_ns() / 1e9)
    return ahead.append


def error_of(response):
    assert response.status_code in (400, 401), response.text
    assert response.json()["error_description"]
    return response.json()["error"]


async def test_the_sdks_client_logs_in_and_refreshes(site, skip):
    auth = consenting(site, "Claude Code (pipo)", scope="operate", pipelines=["a"])
    async with (
        site.engine() as (engine, _),
        httpx2.AsyncClient(auth=auth, trust_env=False, timeout=30) as http,
    ):
        url = f"{engine.presence.local_url}/mcp"
        with trio.fail_after(60):
            async with Client(streamable_http_client(url, http_client=http)) as agent:
                assert not (await agent.call_tool("list_pipelines")).is_error
                skip(3601)
                assert not (await agent.call_tool("list_pipelines")).is_error
        (grant,) = (await engine.perform("mcp_grants"))["grants"]
    expected = {"name": "claude-code-pipo", "scope": "operate", "pipelines": ["a"]}
    assert {key: grant[key] for key in expected} == expected


async def test_the_issuer_is_the_address_that_the_client_knows(site):
    async with site.configure(public_url=f"{PUBLIC}/").engine() as (engine, client):
        for headers, origin in [
            ({}, engine.presence.local_url),
            ({"host": "localhost:9"}, "http://localhost:9"),
            ({"host": "PIPO.example:443"}, PUBLIC),
            ({"x-forwarded-for": "192.0.2.1"}, PUBLIC),
        ]:
            resource, server = [
                (await client.get(f"/.well-known/oauth-{name}", headers=headers)).json()
                for name in ("protected-resource/mcp", "authorization-server")
            ]
            assert resource["resource"] == f"{origin}/mcp"
            assert resource["authorization_servers"] == [server["issuer"]] == [origin]
            id = await Applicant(engine, client, headers=headers).ask(resource=f"{origin}/mcp")
            told = query_of((await engine.perform("deny_client", {"id": id}))["redirect"])
            assert told == {"error": "access_denied", "state": "a b&c#d", "iss": origin}


async def test_registration_takes_only_safe_addresses_and_stores_nothing(site):
    async with site.engine() as (engine, client):
        applicant, files = Applicant(engine, client), set(site.home.iterdir())
        for uris in [
            ["http://other.example/cb"],
            ["http://localhost.other.example/cb"],
            ["https://localhost@other.example/"],
            ["https://other.example/#x"],
            ["https://other.example/#"],
            ["javascript:alert(1)"],
            ["file:///etc/passwd"],
            [CALLBACK] * 11,
            [f"{CALLBACK}/{'x' * 2000}"],
        ]:
            response = await applicant.register(redirect_uris=uris)
            assert error_of(response) == "invalid_redirect_uri", uris
        assert error_of(await applicant.register(redirect_uris=None)) == "invalid_redirect_uri"
        for body in (b"", b"[]", b"\xff", b'{"redirect_uris": []}', b"[" * 5000):
            response = await client.post("/oauth/register", content=body, headers=JSON)
            assert error_of(response) == "invalid_client_metadata"
        name = "\x1b[2Jé\u202e\u200b\nx" + "y" * 500
        made = (await applicant.register(client_name=name, scope="openid")).json()
        assert (made["token_endpoint_auth_method"], made.get("client_secret")) == ("none", None)
        assert made["client_name"] == "[2Jé x".ljust(80, "y")
        for uri in ("http://[::1]:5/cb?a=1", "http://localhost:5", "https://bücher.example/cb"):
            await applicant.register(redirect_uris=[uri])
            assert await applicant.ask(redirect_uri=uri)
        assert set(site.home.iterdir()) == files


async def test_a_faulty_request_goes_back_only_to_a_registered_address(site):
    async with site.engine() as (engine, client):
        applicant, other = Applicant(engine, client), Applicant(engine, client)
        await applicant.register()
        await other.register()
        mixed = f"{other.id.split('.')[0]}.{applicant.id.split('.')[1]}"
        for fields in [
            *({"client_id": id} for id in ("", "é.é", mixed, None)),
            *({"redirect_uri": uri} for uri in (f"{CALLBACK}/x", "https://other.example/", "x")),
        ]:
            response = await applicant.authorize(**fields)
            assert (response.status_code, response.has_redirect_location) == (400, False), fields
        for fields, error in [
            ({"response_type": "token"}, "unsupported_response_type"),
            ({"code_challenge": None}, "invalid_request"),
            ({"code_challenge": "short"}, "invalid_request"),
            ({"code_challenge_method": "plain"}, "invalid_request"),
            ({"state": "s" * 2001}, "invalid_request"),
            ({"resource": "https://other.example/mcp"}, "invalid_target"),
            ({"resource": f"{engine.presence.local_url}/api"}, "invalid_target"),
        ]:
            location = (await applicant.authorize(**fields)).headers["location"]
            assert location.startswith(f"{CALLBACK}?")
            told = query_of(location)
            assert (told["error"], told["iss"]) == (error, engine.presence.local_url)
        assert (await engine.perform("oauth_requests"))["requests"] == []
        for asked, scope in [(None, "read"), ("offline_access edit read", "edit")]:
            id = await applicant.ask(scope=asked)
            assert (await engine.perform("oauth_request", {"id": id}))["scope"] == scope


async def test_a_code_works_once_for_its_own_client(site, whoami, skip):
    async with site.engine() as (engine, client):
        applicant, other = Applicant(engine, client), Applicant(engine, client)
        code = await applicant.approved_code(scope="edit", pipelines=[])
        await other.register()
        for fields, error in [
            ({"code_verifier": "w" * 43}, "invalid_grant"),
            ({"code_verifier": None}, "invalid_request"),
            ({"client_id": other.id}, "invalid_grant"),
            ({"client_id": "unknown"}, "invalid_client"),
            ({"client_id": [applicant.id, other.id]}, "invalid_request"),
            ({"redirect_uri": f"{CALLBACK}/x"}, "invalid_request"),
            ({"resource": "https://other.example/mcp"}, "invalid_target"),
            ({"grant_type": "password"}, "unsupported_grant_type"),
            ({str(number): "" for number in range(2000)}, "invalid_request"),
        ]:
            assert error_of(await applicant.exchange(code, **fields)) == error
        tokens = (await applicant.exchange(code, redirect_uri=None)).json()
        await applicant.exchange(code, code_verifier="w" * 43)
        assert await whoami(client, tokens) == ["test-client", "edit", []]
        assert await whoami(client, tokens["refresh_token"]) == 401
        assert error_of(await applicant.exchange(code)) == "invalid_grant"
        assert await whoami(client, tokens) == 401

        code, id = await applicant.approved_code(), await applicant.ask()
        skip(61)
        assert error_of(await applicant.exchange(code)) == "invalid_grant"
        skip(540)
        with pytest.raises(PipoError, match="no client is waiting"):
            await engine.perform("approve_client", {"id": id, "name": "late"})


async def test_refresh_tokens_rotate_and_any_spent_one_ends_the_grant(site, whoami):
    async with site.engine() as (engine, client):
        applicant, other = Applicant(engine, client), Applicant(engine, client)
        issued, bystander = [await applicant.log_in(scope="operate")], await other.log_in()
        assert error_of(await other.refresh(issued[0])) == "invalid_grant"
        for scope in ("read", "author offline_access", *[None] * 6):
            issued.append((await applicant.refresh(issued[-1], scope=scope)).json())
        seen = [await whoami(client, tokens) for tokens in issued]
        assert seen[0] == 401
        assert [scope for _, scope, _ in seen[1:]] == ["read", *["operate"] * 7]

        assert error_of(await applicant.refresh(issued[2])) == "invalid_grant"
        assert await whoami(client, issued[-1]) == 401
        assert error_of(await applicant.refresh(issued[-1])) == "invalid_grant"
        assert await whoami(client, bystander) == ["test-client-2", "read", None]
    assert "a refresh token was used twice" in site.log()


async def test_of_two_refreshes_at_once_neither_stays_good(site, whoami):
    async def refresh():
        answers.append(await applicant.refresh(tokens))

    async with site.engine() as (engine, client):
        applicant, answers = Applicant(engine, client), []
        tokens = await applicant.log_in()
        async with trio.open_nursery() as both:
            both.start_soon(refresh)
            both.start_soon(refresh)
        (won,) = [answer.json() for answer in answers if answer.is_success]
        assert await whoami(client, won) == 401


async def test_a_grant_outlasts_the_engine_and_its_key_until_it_expires(site, whoami, skip):
    async with site.engine() as (engine, client):
        applicant = Applicant(engine, client)
        tokens = await applicant.log_in()
    assert (site.home / "mcp-grants.json").stat().st_mode & 0o777 == 0o600
    rotate_key(site.at)
    async with site.engine() as (engine, applicant.http):
        assert (await whoami(applicant.http, tokens))[0] == "test-client"
        await until(lambda: '"last_used_at": "' in (site.home / "mcp-grants.json").read_text())
        skip(3600)
        assert await whoami(applicant.http, tokens) == 401
        tokens = (await applicant.refresh(tokens)).raise_for_status().json()
        skip(30 * 86400)
        assert not (await applicant.refresh(tokens)).is_success
        assert (await engine.perform("mcp_grants"))["grants"] == []


async def test_revocation_stops_even_a_request_under_way(site, whoami):
    async with site.engine() as (engine, client):
        applicant = Applicant(engine, client)
        tokens = await applicant.log_in()
        (grant,) = (await client.get("/api/mcp/grants", headers=bearer(site))).json()["grants"]
        revoke = f"/api/mcp/grants/{grant['id']}/revoke"

        async def slow_body():
            yield b"{"
            await until(lambda: '"last_used_at": "' in (site.home / "mcp-grants.json").read_text())
            assert (await client.post(revoke, json={}, headers=bearer(site))).is_success
            yield b"}"

        headers = JSON | {"authorization": f"Bearer {tokens['access_token']}"}
        assert (await client.post("/mcp", content=slow_body(), headers=headers)).status_code == 401
        assert error_of(await applicant.refresh(tokens)) == "invalid_grant"
        again = await client.post(revoke, json={}, headers=bearer(site))
        assert refusal(again) == (404, "not_found")


@pytest.mark.parametrize("damage", ["cut short", "no allowlist"])
async def test_a_damaged_file_is_named_and_left_alone(site, whoami, damage):
    file = site.home / "mcp-grants.json"
    async with owned(site) as (engine, client):
        applicant = Applicant(engine, client)
        tokens, code = await applicant.log_in(pipelines=["a"]), await applicant.approved_code()
        stored = json.loads(file.read_text())
        del stored["grants"][0]["pipelines"]
        file.write_text(text := json.dumps(stored) if damage == "no allowlist" else '{"grants": [')
        assert await whoami(client, tokens) == 500
        for response in (await applicant.exchange(code), await applicant.authorize()):
            assert refusal(response) == (500, "config")
            assert "<home>/mcp-grants.json" in response.json()["error"]
    with pytest.raises(PipoError, match=r"mcp-grants\.json is damaged"), lone_error():
        async with site.engine():
            pass
    assert file.read_text() == text


async def test_a_client_cannot_take_a_name_unseen(site):
    site.configure(
        mcp={"tokens": [{"name": "Ops", "token": "env:UNSET"}]}, workspace=str(site.folder)
    )
    async with owned(site) as (engine, client):
        source = "pipo: 1\nname: a\ninput: {via: http}\noutput: {from: input, to: stdout}\n"
        await engine.perform("create_pipeline", {"pipeline": "a", "source": source, "by": "gone"})
        applicant = Applicant(engine, client)
        await applicant.log_in(name="granted")
        await applicant.approved_code(name="promised")
        for name in ("ops", "gone", "granted", "promised", "cli"):
            await applicant.register(client_name=name.upper())
            request = f"/api/oauth/requests/{await applicant.ask()}"
            assert (await client.get(request)).json()["suggested_name"] == f"{name}-2"
            refused = await client.post(f"{request}/approve", json={"name": name})
            assert refusal(refused) == (409, "conflict")
            meant = await client.post(f"{request}/approve", json={"name": name, "share_name": True})
            assert meant.is_success == (name != "cli")


async def test_a_flood_neither_pushes_out_a_request_nor_keeps_out_this_machine(site):
    async with site.configure(public_url=PUBLIC).engine() as (engine, client):
        remote = Applicant(engine, client, headers={"host": "pipo.example"})
        first = await remote.ask()
        for _ in range(25):
            await remote.register()
            location = (await remote.authorize()).headers["location"]
        assert query_of(location)["error"] == "temporarily_unavailable"
        assert (await engine.perform("oauth_request", {"id": first}))["sender"] == "a proxy"
        assert not (site.home / "mcp-grants.json").exists()
        assert await Applicant(engine, client).log_in()


async def test_a_waiting_client_keeps_the_engine_awake(site):
    async def would_sleep():
        with trio.move_on_after(0.2):
            await engine.wakefulness.until_idle(0.001, is_busy=lambda: False)
            return True
        return False

    async with site.engine() as (engine, client):
        id = await Applicant(engine, client).ask()
        assert not await would_sleep()
        await engine.perform("deny_client", {"id": id})
        with trio.fail_after(20):
            await engine.wakefulness.until_idle(0.001, is_busy=lambda: False)
