from tests.support.workspace import http

SLACK = {"when": "lower(data.type) == 'url_verification'", "respond": "${data.challenge}"}
SET_UP = {"type": "url_verification", "challenge": "k7"}


async def test_a_set_up_request_is_answered_after_auth_and_makes_no_packet(workspace):
    input = http(handshake=SLACK, auth={"header": "X-Door", "equals": "open"})
    async with workspace.define(input=input | {"validate": ["data.event"]}).running() as live:
        stranger = await live.post(SET_UP)
        answer = await live.post(SET_UP, headers={"X-Door": "open"})
        assert workspace.units() == []
        await live.accept({"event": 1, "type": 5}, headers={"X-Door": "open"})

    assert (stranger.status_code, answer.status_code, answer.text) == (401, 200, "k7")
    assert answer.headers["content-type"] == "text/plain;charset=utf-8"
    assert answer.headers["x-content-type-options"] == "nosniff"


async def test_a_challenge_may_come_in_the_query_with_no_body(workspace):
    handshake = {"when": "meta.query.validationToken", "respond": "${meta.query.validationToken}"}
    workspace.define(input=http(handshake=handshake, query=["validationToken"]))
    async with workspace.running() as live:
        assert (await live.post(content="", path="?validationToken=a%20b")).text == "a b"
        assert (await live.post(content="")).status_code == 400


async def test_an_answer_that_cannot_be_rendered_says_why(workspace):
    workspace.define(input=http(handshake=SLACK | {"respond": "${lower(0)}"}))
    async with workspace.running() as live:
        answer = await live.post(SET_UP)
    assert answer.status_code == 400
    assert "handshake.respond" in answer.json()["error"]
