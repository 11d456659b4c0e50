"""Forms, Basic auth and OAuth2 in a running pipeline."""

import base64
import time
from urllib.parse import parse_qsl

import pytest

from pipo_connectors.catalog import CATALOG
from pipo_lang.model.structure import structure
from tests.support.web import Reply, in_turn, serving
from tests.support.workspace import until

SECRETS = {"client": "env:CLIENT", "refresh": "env:REFRESH"}
ENVIRON = {"CLIENT": "a secret:+", "REFRESH": "refresh-0"}


class Issuer:
    """A token endpoint whose refresh tokens work once."""

    def __init__(self, **extra):
        self.issued, self.refresh_token, self.extra = 0, "refresh-0", extra

    def __call__(self, request):
        if form(request).get("refresh_token", self.refresh_token) != self.refresh_token:
            return Reply(400, {"error": "invalid_grant"})
        self.issued += 1
        self.refresh_token = f"refresh-{self.issued}"
        tokens = {"access_token": f"access-{self.issued}", "refresh_token": self.refresh_token}
        return Reply(200, tokens | self.extra, delay=0.02)


def form(request):
    return dict(parse_qsl(request.body.decode()))


def oauth2(issuer, **more):
    client = {"token_url": issuer.url, "client_id": "me", "client_secret": "${secrets.client}"}
    return {"oauth2": client | more}


def calling(workspace, api, auth, **keys):
    output = {"to": "http", "with": {"url": api.url, "auth": auth}}
    return workspace.define(secrets=SECRETS, output=output, **keys)


def authorizations(server):
    return [request.headers.get("authorization") for request in server.requests]


def basic(text):
    return "Basic " + base64.b64encode(text.encode()).decode()


@pytest.fixture
async def api():
    async with serving() as server:
        yield server


@pytest.fixture
async def issuer():
    async with serving(Issuer()) as server:
        yield server


async def test_a_form_is_url_encoded(workspace, api):
    workspace.define(output={"to": "http", "with": {"url": api.url, "form": "${data}"}})
    await workspace.deliver({"a": "x&y=é z", "b": [1, 2], "c": None, "d": {"e": True}}, ["list"])
    (request,) = api.requests
    assert request.body == b"a=x%26y%3D%C3%A9+z&b=1&b=2&c=&d=%7B%22e%22%3Atrue%7D"
    assert request.headers["content-type"] == "application/x-www-form-urlencoded"
    assert workspace.units()[1]["error"]["type"] == "encode"


async def test_basic_auth_goes_with_the_write_and_its_check(workspace, api):
    auth = {"basic": {"username": "me", "password": "${secrets.client}"}}
    delivered = {"check": "follow_up", "with": {"url": api.url, "auth": auth}}
    await calling(workspace, api, auth, delivered=delivered).deliver({}, environ=ENVIRON)
    assert authorizations(api) == [basic("me:a secret:+")] * 2


async def test_concurrent_calls_share_one_token(workspace, api, issuer):
    calling(workspace, api, oauth2(issuer, scope=["read", "write"]), concurrency=16)
    async with workspace.running(environ=ENVIRON) as live:
        await live.offer([{}] * 16)
    assert authorizations(api) == ["Bearer access-1"] * 16
    assert authorizations(issuer) == [basic("me:a+secret%3A%2B")]
    assert form(issuer.requests[0]) == {"grant_type": "client_credentials", "scope": "read write"}


async def test_a_server_that_wants_the_secret_in_the_form_gets_it_there(workspace, api, issuer):
    issue = issuer.handler
    issuer.handler = lambda asked: issue(asked) if "client_secret" in form(asked) else Reply(401)
    api.handler = in_turn(Reply(401), Reply())
    await calling(workspace, api, oauth2(issuer)).deliver({}, environ=ENVIRON)
    assert [each is None for each in authorizations(issuer)] == [False, True, True]
    assert workspace.states() == ["delivered"]


async def test_a_token_is_renewed_before_it_expires(workspace, api, issuer):
    issuer.handler, began = Issuer(expires_in="3600"), int(time.time() * 1000)
    now = [began]
    calling(workspace, api, oauth2(issuer))
    async with workspace.running(environ=ENVIRON, now=lambda: now[0]) as live:
        for count, seconds in enumerate((0, 3500, 3590), 1):
            now[0] = began + seconds * 1000
            await live.push({})
            await api.received(count)
    assert authorizations(api) == ["Bearer access-1", "Bearer access-1", "Bearer access-2"]


async def test_many_refusals_of_one_token_renew_it_once(workspace, api, issuer):
    api.handler = lambda asked: Reply(401 if asked.headers["authorization"][-1] == "1" else 200)
    calling(workspace, api, oauth2(issuer), concurrency=8)
    async with workspace.running(environ=ENVIRON) as live:
        await live.offer([{}] * 8)
    assert (workspace.states(), len(issuer.requests)) == (["delivered"] * 8, 2)


async def test_a_second_refusal_is_an_error_that_hides_the_token(workspace, api, issuer):
    api.handler = lambda request: Reply(401, request.headers["authorization"])
    await calling(workspace, api, oauth2(issuer)).deliver({}, environ=ENVIRON)
    assert len(api.requests) == 2
    assert workspace.units()[0]["error"]["message"].endswith("answered 401: Bearer ***")


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Reply(400, {"error": "invalid_grant", "error_description": "old"}), "invalid_grant: old"),
        (Reply(404, "<html>"), "answered 404"),
        (Reply(200, {"token": "unheard-of"}), "with no access token"),
        (Reply(200, {"access_token": "a\r\nb: c"}), "with no access token"),
    ],
)
async def test_no_token_is_an_outage_and_not_the_packets_fault(workspace, api, issuer, reply, said):
    issuer.handler = lambda request: reply
    await calling(workspace, api, oauth2(issuer)).deliver({}, environ=ENVIRON)
    error = workspace.units()[0]["error"]
    assert (error["type"], error.get("status"), api.requests) == ("connection", None, [])
    assert said in error["message"]
    assert "unheard-of" not in error["message"]


async def test_a_rotated_token_serves_every_step_and_run_until_another_is_set(
    workspace, api, issuer
):
    auth = oauth2(issuer, refresh_token="${secrets.refresh}")
    narrow = {"oauth2": auth["oauth2"] | {"scope": "read"}}
    tap = {"tap": "http", "with": {"url": api.url, "auth": narrow}}
    await calling(workspace, api, auth, nodes={"tell": tap}).deliver({}, environ=ENVIRON)
    await calling(workspace, api, auth).deliver({}, environ=ENVIRON)
    issuer.handler.refresh_token = "granted-anew"
    await workspace.deliver({}, environ=ENVIRON | {"REFRESH": "granted-anew"})

    sent = [form(request)["refresh_token"] for request in issuer.requests]
    assert sent == ["refresh-0", "refresh-1", "refresh-2", "granted-anew"]
    assert workspace.states() == ["delivered"] * 3
    for file in workspace.journal.parent.glob("journal.db*"):
        assert b"refresh-" not in file.read_bytes()


async def test_a_rotated_token_is_kept_though_the_call_times_out(workspace, api, issuer):
    auth = oauth2(issuer, refresh_token="${secrets.refresh}")
    output = {"to": "http", "with": {"url": api.url, "auth": auth, "timeout": "5ms"}}
    async with workspace.define(secrets=SECRETS, output=output).running(environ=ENVIRON) as live:
        await live.push({})
        await until(lambda: workspace.states() == ["dead_lettered"])
    await calling(workspace, api, auth).deliver({}, environ=ENVIRON)
    assert workspace.states() == ["dead_lettered", "delivered"]


async def test_a_redirect_does_not_take_the_token_to_another_origin(workspace, api, issuer):
    api.handler = lambda request: Reply(302, headers={"location": issuer.url + "/elsewhere"})
    output = {"to": "http", "with": {"url": api.url, "method": "GET", "auth": oauth2(issuer)}}
    await workspace.define(secrets=SECRETS, output=output).deliver({}, environ=ENVIRON)
    assert (issuer.requests[1].target, authorizations(issuer)[1]) == ("/elsewhere", None)


CLIENT = {"token_url": "https://a.test/token", "client_id": "me", "client_secret": "s"}
BASIC = {"basic": {"username": "me"}}


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"url": "${data.url}", "auth": BASIC}, "P072"),
        ({"url": "${data.url}", "form": {"a": "${secrets.a}"}}, "P072"),
        ({"form": {}, "body": "a"}, "P002"),
        ({"form": {}, "method": "GET"}, "P002"),
        ({"form": "a=b"}, "P002"),
        ({"auth": {}}, "P002"),
        ({"auth": BASIC | {"oauth2": CLIENT}}, "P002"),
        ({"auth": BASIC, "headers": {"Authorization": "a"}}, "P002"),
        ({"auth": {"oauth2": {"token_url": "https://a.test", "client_id": "me"}}}, "P002"),
        ({"auth": {"oauth2": CLIENT | {"token_url": "a.test"}}}, "P066"),
    ],
)
def test_settings_that_cannot_work_are_problems(settings, code):
    manifest = CATALOG.taps["http"]
    found = manifest.problems(structure({"url": "https://a.test", **settings}, manifest.settings))
    assert [problem.code for problem in found] == [code]


def test_packet_data_cannot_choose_the_token_endpoint(workspace):
    auth = {"oauth2": CLIENT | {"token_url": "${data.url}"}}
    workspace.define(output={"to": "http", "with": {"url": "https://a.test", "auth": auth}})
    with pytest.raises(AssertionError, match="P070"):
        workspace.plan()
