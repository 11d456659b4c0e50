import pytest

from tests.support.workspace import http, to_file

DOUBLE = {"transform": "map", "with": {"data": {"n": "${len(data.text) * 2}"}}}


async def answer_to(workspace, data, **reply):
    async with workspace.define(input=http(reply=reply), output=to_file()).running() as live:
        answer = await live.post(data)
    assert workspace.states() == ["delivered"]
    return answer


async def test_a_reply_replaces_the_success_answer(workspace):
    body = {"got": "${data.n}", "state": "${result.state}"}
    headers = {"X-Id": "${meta.packet_id}", "X-Unset": "${data.none}", "X-Block": "a\nb\n"}
    answer = await answer_to(workspace, {"n": 1}, status=201, headers=headers, body=body)
    assert (answer.status_code, answer.json()) == (201, {"got": 1, "state": "accepted"})
    assert answer.headers["content-type"].startswith("application/json")
    assert (answer.headers["x-id"], answer.headers["x-block"]) == (
        workspace.units()[0]["id"],
        "a b",
    )
    assert "x-unset" not in answer.headers


async def test_a_status_without_content_sends_none(workspace):
    async with workspace.define(input=http(reply={"status": 204, "body": "x"})).running() as live:
        raw = await live.exchange(b"POST /in/test HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}")
    assert raw == b"HTTP/1.1 204 No Content\r\n\r\n"


async def test_packet_data_stays_text_in_a_link_and_in_markup(workspace):
    headers = {"location": "/thanks?who=${data}", "content-type": "text/html"}
    answer = await answer_to(
        workspace, "<i>&a=1", status=303, headers=headers, body="<b>${data}</b>"
    )
    assert answer.headers["location"] == "/thanks?who=%3Ci%3E%26a%3D1"
    assert answer.headers.get_list("content-type") == ["text/html"]
    assert answer.text == "<b>&lt;i&gt;&amp;a=1</b>"


async def test_a_page_that_is_all_packet_data_is_escaped_too(workspace):
    page = {"headers": {"content-type": "text/html"}, "body": "${data}"}
    assert (await answer_to(workspace, "<i>", **page)).text == "&lt;i&gt;"


@pytest.mark.parametrize(
    ("data", "reply"),
    [
        ("a\r\nSet-Cookie: x=1", {"headers": {"X-Name": "${data}"}}),
        ("a\r\nSet-Cookie: x=1", {"headers": {"Content-Type": "${data}"}}),
        ("/other.example", {"headers": {"Location": "/${data}"}}),
        ("200 OK\r\nSet-Cookie: x=1", {"status": "${data}"}),
        (0, {"body": "${lower(data)}"}),
    ],
)
async def test_a_reply_that_fails_gives_way_to_the_usual_answer(workspace, data, reply):
    answer = await answer_to(workspace, data, **reply)
    assert (answer.status_code, answer.json()["state"]) == (202, "accepted")
    assert set(answer.headers) == {"content-type", "content-length"}
    assert "with.reply failed" in workspace.log()


async def test_after_a_fan_out_the_reply_has_the_data_that_fanned_out(workspace):
    copies = {name: {"from": "double", "filter": "true"} for name in "ab"}
    workspace.define(
        input=http(respond="delivered", reply={"body": "${data}"}),
        nodes={"double": DOUBLE, **copies},
        output={"from": ["a", "b"], **to_file()},
    )
    async with workspace.running() as live:
        assert (await live.post({"text": "abc"})).json() == {"n": 6}


async def test_waiting_for_delivery_shows_the_final_data_and_only_for_a_success(workspace):
    input = http(respond="delivered", reply={"body": "${data}"})
    keys = {"filter": "!data.spam", "validate": ["data.text != ''"]}
    async with workspace.define(input=input | keys, nodes={"double": DOUBLE}).running() as live:
        sent = [{"text": "abc"}, {"spam": True}, {"text": ""}, {"text": 1}]
        answers = [await live.post(data) for data in sent]
    assert [answer.status_code for answer in answers] == [200, 200, 422, 502]
    assert [answer.json() for answer in answers[:2]] == [{"n": 6}, {"spam": True}]
    assert [answer.json()["state"] for answer in answers[2:]] == ["rejected", "dead_lettered"]


async def test_a_packet_that_is_late_gets_the_usual_answer(workspace):
    input = http(respond="delivered", timeout="20ms", reply={"body": "done"})
    async with workspace.define(input=input).running() as live:
        with workspace.locked_output():
            await live.accept({})


async def test_many_records_get_one_reply(workspace):
    input = http("ndjson", reply={"body": "${len(data)} of ${len(result.packets)}"})
    async with workspace.define(input=input).running() as live:
        answer = await live.post(content="{}\n{}")
    assert (answer.status_code, answer.text) == (202, "2 of 2")
    assert answer.headers["content-type"] == "text/plain;charset=utf-8"


async def test_packet_data_adds_no_field_to_json_that_is_written_as_text(workspace):
    name, headers = 'x", "admin": "yes', {"Content-Type": "application/json"}
    answer = await answer_to(workspace, name, headers=headers, body='{"text": "Hi ${data}"}')
    assert answer.json() == {"text": f"Hi {name}"}
