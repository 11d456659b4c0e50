"""No route answers a stranger or another site, and neither can make the engine keep anything."""

from contextlib import suppress

import psutil
import pytest
import trio
from quart import Response

from pipo_engine.access.key import read_key
from pipo_engine.web.app import make_app
from tests.support.api import JSON, bearer, filled, owned, refusal, served_routes
from tests.support.oauth import Applicant
from tests.support.workspace import until

OPEN = {
    "GET /",
    "GET /ui",
    "GET /ui/<path:file>",
    "GET /healthz",
    "GET /api/auth",
    "POST /api/auth/setup",
    "POST /api/auth/login",
    "POST /api/auth/logout",
    "POST /api/auth/forgot",
    "POST /api/auth/reset",
    "GET /.well-known/oauth-protected-resource",
    "GET /.well-known/oauth-protected-resource/mcp",
    "GET /.well-known/oauth-authorization-server",
    "GET /.well-known/oauth-authorization-server/mcp",
    "POST /oauth/register",
    "GET /oauth/authorize",
    "POST /oauth/token",
}
STRANGERS = {
    "no credential": {},
    "a wrong key": {"authorization": f"Bearer {'k' * 43}"},
    "an empty key": {"authorization": "Bearer"},
    "a wrong session": {"cookie": f"pipo_session={'s' * 43}"},
}
OTHER_SITES = {
    "a foreign origin": {"origin": "https://other.example"},
    "a null origin": {"origin": "null"},
    "another port's origin": {"origin": "http://127.0.0.1:1"},
    "a foreign host": {"host": "other.example"},
}


async def ask(client, method, path, headers):
    async with client.stream(method, filled(path, name="test"), headers=JSON | headers) as response:
        return response.status_code


async def make_owner(engine, client):
    code = (await engine.perform("owner_setup"))["setup_code"]
    body = {"code": code, "username": "ada", "password": "a long password"}
    assert (await client.post("/api/auth/setup", json=body)).status_code == 201
    client.cookies.clear()


@pytest.mark.parametrize("has_owner", [False, True])
async def test_every_route_but_the_open_ones_refuses_a_stranger(site, has_owner):
    site.configure(mcp={"tokens": [{"name": "bot", "token": "env:BOT", "scope": "author"}]})
    async with site.engine(BOT="b" * 16) as (engine, client):
        if has_owner:
            await make_owner(engine, client)
        granted = await Applicant(engine, client).log_in(scope="author")
        agents = {
            "a static MCP token": {"authorization": f"Bearer {'b' * 16}"},
            "an OAuth token": {"authorization": f"Bearer {granted['access_token']}"},
        }
        key_as_cookie = {"cookie": f"pipo_session={read_key(site.at)}"}
        for who, headers in (STRANGERS | agents | {"the key as a session": key_as_cookie}).items():
            admitted = {
                f"{method.replace('HEAD', 'GET')} {path}"
                for method, path in served_routes(engine)
                if await ask(client, method, path, headers) != 401
            }
            assert admitted == OPEN, who
        assert engine.ending is None


@pytest.mark.parametrize("auth", ["owner", "open"])
async def test_every_route_refuses_another_site_even_with_the_key(site, auth):
    async with site.configure(auth=auth).engine() as (engine, client):
        routes = served_routes(engine)
        assert {("POST", "/api/engine/stop"), ("GET", "/events"), ("GET", "/metrics")} < set(routes)
        for who, headers in OTHER_SITES.items():
            for method, path in routes:
                status = await ask(client, method, path, bearer(site) | headers)
                assert status == 403, (who, method, path)
        assert engine.ending is None


async def test_a_route_that_was_never_declared_is_the_owners(site, monkeypatch):
    async def view():
        return Response("private")

    def with_one_more(engine):
        admission = make_app(engine)
        admission.app.add_url_rule("/more", view_func=view)
        return admission

    monkeypatch.setattr("pipo_engine.web.serving.serve_app.__defaults__", (with_one_more,))
    async with site.engine() as (_, client):
        assert (await client.get("/more")).status_code == 401
        assert (await client.get("/more", headers=bearer(site))).text == "private"


async def test_a_stranger_is_not_told_which_routes_there_are(site):
    async with site.engine() as (_, client):
        assert (await client.get("/api/nothing")).status_code == 401
        assert (await client.delete("/api/engine")).status_code == 401
        assert "routes" not in (await client.get("/nothing")).json()


async def answer_to(port, head, body=b""):
    """The status that comes while the request is still unfinished."""
    with trio.fail_after(20):
        async with await trio.open_tcp_stream("127.0.0.1", port) as stream:
            fixed = "\r\nhost: localhost\r\ncontent-type: application/json\r\n\r\n"
            await stream.send_all(f"{head}{fixed}".encode() + body)
            return int((await stream.receive_some()).split()[1])


async def test_a_refusal_does_not_wait_for_the_body(site):
    chunk = b"%x\r\n%b\r\n" % (40_000, b" " * 40_000)
    async with site.engine() as (engine, _):
        port, key = engine.presence.listen, f"authorization: Bearer {read_key(site.at)}"
        start, login = "POST /api/pipelines HTTP/1.1\r\n", "POST /api/auth/login HTTP/1.1\r\n"
        assert await answer_to(port, f"{start}content-length: 1000") == 401
        assert await answer_to(port, f"{start}{key}\r\norigin: null\r\ncontent-length: 9") == 403
        assert await answer_to(port, f"{start}{key}\r\ncontent-length: {2**24 + 1}") == 413
        assert await answer_to(port, f"{login}content-length: 40000") == 413
        assert await answer_to(port, f"{login}transfer-encoding: chunked", chunk) == 413


async def test_refused_bodies_leave_no_connection_behind(site):
    async def parts():
        for _ in range(200):
            yield b" " * 1000

    async with owned(site) as (_, client):
        before = psutil.Process().num_fds()
        for body in (parts, lambda: b" " * 2_000_000) * 10:
            stranger = {"authorization": ""}
            response = await client.post("/api/pipelines", content=body(), headers=stranger)
            assert refusal(response) == (401, "owner_setup_required")
        await until(lambda: psutil.Process().num_fds() <= before)
        assert (await client.get("/api/engine")).status_code == 200
    assert "failed" not in site.log()


async def test_only_the_owners_calls_keep_the_engine_awake(site, monkeypatch):
    async with site.engine() as (engine, client):
        stirs = []
        monkeypatch.setattr(engine.wakefulness, "stir", lambda: stirs.append(True))
        await client.get("/api/engine")
        await client.get("/api/engine", headers=bearer(site) | {"origin": "null"})
        await client.get("/healthz")
        await client.get("/metrics", headers=bearer(site))
        assert not stirs
        await client.get("/api/openapi.json", headers=bearer(site))
        await until(lambda: stirs)


async def test_senders_that_hang_up_as_they_are_refused_harm_nothing(site):
    async def hang_up(port, request, turns):
        async with await trio.open_tcp_stream("127.0.0.1", port) as stream:
            await stream.send_all(request)
            for _ in range(turns):
                await trio.lowlevel.checkpoint()
            await stream.send_eof()
            with suppress(trio.BrokenResourceError):
                await stream.receive_some()

    head = b"POST /api/attach HTTP/1.1\r\nhost: localhost\r\ncontent-length: 5\r\n"
    async with owned(site) as (engine, client):
        for turns in range(40):
            for rest in (b"\r\n", b"expect: 100-continue\r\n\r\n", b"connection: close\r\n\r\n{"):
                await hang_up(engine.presence.listen, head + rest, turns)
        assert (await client.get("/api/engine")).status_code == 200
    assert "failed" not in site.log()


async def test_a_fault_in_the_web_server_ends_only_its_connection(site, monkeypatch):
    async def faulty(protocol, request):
        raise KeyError("a fault")

    async with owned(site) as (_, client):
        with monkeypatch.context() as patch:
            patch.setattr("hypercorn.protocol.h11.H11Protocol._create_stream", faulty)
            assert refusal(await client.get("/api/engine")) == (502, "bad_gateway")
        assert (await client.get("/api/engine")).status_code == 200
    assert "KeyError: 'a fault'" in site.log()
