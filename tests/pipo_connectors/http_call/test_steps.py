import pytest

from pipo_connectors.capabilities.web import Web
from pipo_connectors.failures import StepError
from pipo_connectors.http_call.manifest import HTTP_OUTPUT, HTTP_TAP, HTTP_TRANSFORM
from pipo_connectors.http_call.requester import Requester
from pipo_connectors.outputs import Question
from pipo_lang.expressions.parser import parse
from tests.support.web import Reply, serving

BIG = 9007199254740993


def built(manifest, settings, data, *arguments, **capabilities):
    """The step, and its settings as rendered for that data."""
    step = manifest.load()(manifest.settings(**settings), *arguments, **capabilities)
    return step, manifest.compile(settings, parse)({"data": data})


async def call(clients, reply=None, data=None, *, manifest=HTTP_TRANSFORM, **settings):
    """Gives the request that arrived and the step's answer."""
    async with serving(lambda request: reply or Reply()) as server:
        web = Web(clients, [server.url])
        step, rendered = built(
            manifest, {"url": server.url, **settings}, data, web=web, logins=None
        )
        answer = await step.call(rendered, data, "unit:node", {})
    return server.requests[0], answer


async def follow_up(clients, reply, data=None, **settings):
    async with serving(lambda request: reply) as server:
        manifest, web = HTTP_OUTPUT.checks["follow_up"], Web(clients, [server.url])
        check, rendered = built(
            manifest, {"url": server.url, **settings}, data, None, web=web, logins=None
        )
        return (await check.ask([Question(rendered, "unit", "unit", "http", 200)]))[0]


@pytest.mark.parametrize(
    ("settings", "body", "content_type"),
    [
        ({}, b'{"id":9007199254740993,"s":"\xc3\xa9"}', "application/json"),
        ({"body": "${data.s}"}, "é".encode(), "text/plain"),
        ({"body": None}, b"null", "application/json"),
        ({"body": "a", "headers": {"Content-TYPE": "a/b", "Content-Length": "9"}}, b"a", "a/b"),
        ({"method": "GET", "body": "${data.missing}"}, b"", None),
        ({"method": "DELETE"}, b"", None),
    ],
)
async def test_the_body_is_the_data_unless_it_is_set(clients, settings, body, content_type):
    request, _ = await call(clients, data={"id": BIG, "s": "é"}, **settings)
    assert (request.body, request.headers.get("content-type")) == (body, content_type)
    assert request.method == settings.get("method", "POST")


async def test_a_body_without_a_value_does_not_fall_back_to_all_of_the_data(clients):
    with pytest.raises(StepError, match="body has no value"):
        await call(clients, data={"private": 1}, body="${data.public}")


async def test_headers_go_as_text(clients):
    headers = {name: f"${{data.{name}}}" for name in "abcd"}
    request, _ = await call(clients, data={"a": BIG, "b": None, "c": " é "}, headers=headers)
    assert [request.headers.get(name) for name in "abcd"] == [str(BIG), "null", "é", None]


@pytest.mark.parametrize(("headers", "key"), [({}, "unit:node"), ({"IDEMPOTENCY-key": "k"}, "k")])
async def test_every_request_has_one_idempotency_key(clients, headers, key):
    request, _ = await call(clients, method="GET", headers=headers)
    assert request.headers["idempotency-key"] == key


@pytest.mark.parametrize(
    ("content_type", "body", "value"),
    [
        ("application/problem+JSON", b'{"id":9007199254740993}', {"id": BIG}),
        ("application/json; charset=iso-8859-1", b'"\xe9"', "é"),
        ("text/plain; charset=windows-1251", b"\xe4\xe0", "да"),
        ("text/plain", b'{"a":1}', '{"a":1}'),
        ("text/plain", b"", ""),
    ],
)
async def test_a_transform_gives_json_or_text(clients, content_type, body, value):
    assert (await call(clients, Reply(200, body, {"content-type": content_type})))[1] == value


@pytest.mark.parametrize(
    ("content_type", "body"),
    [("application/json", b"{"), ("application/json", b"[NaN]"), ("a/b; charset=utf-8", b"\xff")],
)
async def test_an_unreadable_answer_fails_a_transform_but_no_tap(clients, content_type, body):
    reply = Reply(200, body, {"content-type": content_type})
    with pytest.raises(StepError) as raised:
        await call(clients, reply)
    assert (raised.value.type, raised.value.permanent) == ("decode", True)
    assert (await call(clients, reply, "data", manifest=HTTP_TAP))[1] == "data"


@pytest.mark.parametrize("success", [[409], ["409"], [200, "4XX"], ["400-409"]])
async def test_success_replaces_the_statuses_that_pass(clients, success):
    await call(clients, Reply(409), success=success)
    with pytest.raises(StepError, match="answered 201"):
        await call(clients, Reply(201), success=success)


@pytest.mark.parametrize("entry", ["ok", "6xx", 20, "299-200"])
async def test_a_malformed_status_is_named(clients, entry):
    with pytest.raises(StepError, match=f"'{entry}' in with.success"):
        await call(clients, success=[entry])


@pytest.mark.parametrize(
    ("match", "body", "passes"),
    [
        (None, "anything", True),
        ("don", {"state": "done"}, True),
        ("lost", {"state": "done"}, False),
        ({"a": {"b": [2, {"c": 1}]}}, {"a": {"b": [{"c": 1, "d": 0}, 2]}, "e": 0}, True),
        ({"a": [3]}, {"a": [1, 2]}, False),
        ({"a": None}, {}, False),
        ({"a": True}, {"a": 1}, False),
        ({"id": BIG}, {"id": BIG - 1}, False),
        (42, "order 42 is here", True),
        ("${data.missing}", "anything", False),
    ],
)
async def test_a_follow_up_matches_text_or_a_part_of_the_json(clients, match, body, passes):
    assert (await follow_up(clients, Reply(200, body), {}, match=match) is None) == passes


async def test_a_follow_up_needs_a_listed_status_as_well(clients):
    assert "answered 404" in await follow_up(clients, Reply(404, "x"), match="x")
    assert await follow_up(clients, Reply(404, "x"), match="x", success=[404]) is None


@pytest.mark.parametrize(("settings", "passes"), [({}, True), ({"success": [201]}, False)])
async def test_the_status_check_judges_the_write(settings, passes):
    check, rendered = built(HTTP_OUTPUT.checks["status"], settings, None, None)
    assert (await check.ask([Question(rendered, "unit", "unit", "http", 202)]) == [None]) == passes


async def test_a_body_that_is_not_wanted_is_not_read(clients):
    async def endless():
        while True:
            yield b"x" * 65536

    async with serving(lambda request: Reply(body=endless())) as server:
        limits = HTTP_TAP.settings(url=server.url)
        requester = Requester(limits, Web(clients, [server.url]), logins=None)
        answer = await requester.send("GET", {"url": server.url}, wants_body=lambda answer: False)
    assert (answer.status, answer.body) == (200, b"")
    assert server.requests[0].headers["user-agent"].startswith("pipo/")
