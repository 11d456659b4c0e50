import httpx
import pytest
import trio

from tests.pipo_connectors.telegram.bot_api import TOKEN, refusal, set_up_bots
from tests.support.virtual import PUSH, running
from tests.support.web import Reply


def to_telegram(**settings):
    return {"to": "telegram", "with": settings}


@pytest.fixture
def send(workspace, api):
    """Give the unit as it settled."""

    async def send(data, *, transport=api.transport, **settings):
        workspace.define(input=PUSH, output=to_telegram(**{"chat_id": 7} | settings))
        async with running(workspace, bots=set_up_bots(workspace), transport=transport) as live:
            await live.push(data)
            await trio.sleep(60)
        return workspace.units()[-1]

    return send


@pytest.mark.parametrize(
    ("data", "settings", "fields"),
    [
        ("plain", {}, {"text": "plain"}),
        ({"a": "<"}, {"parse_mode": "HTML"}, {"text": '{"a":"<"}'}),
        ("😀" * 3000, {}, {"text": "😀" * 2048}),
        (
            "<" * 5000,
            {"text": "<b>${data}</b>", "parse_mode": "HTML"},
            {"text": f"<b>{'&lt;' * 4096}</b>", "parse_mode": "HTML"},
        ),
        (
            "x" * 2000,
            {"photo": "https://pictures.test/a.png"},
            {"photo": "https://pictures.test/a.png", "caption": "x" * 1024},
        ),
    ],
    ids=["text", "json", "emoji", "markup", "caption"],
)
async def test_what_is_sent(autojump_clock, send, api, data, settings, fields):
    await send(data, **settings)
    assert api.sent[0][1] == {"chat_id": 7, **fields}


@pytest.mark.parametrize("setting", ["text", "chat_id", "document"])
async def test_a_setting_that_renders_to_nothing_takes_no_default(
    autojump_clock, send, api, setting
):
    unit = await send({"private": 1}, **{setting: "${data.missing}"})
    assert (unit["state"], api.sent) == ("dead_lettered", [])
    assert setting in str(unit["error"])


@pytest.mark.parametrize(
    ("template", "path"),
    [
        ("${data}", "../log"),
        ("${data}", "test.pipo"),
        ("${data}", "../home/bots.json"),
        ("${data}", "../home/pipelines/test/files/../journal.db"),
        ("${data}", "../home/pipelines/other/files/a"),
        ("reports/${data}", "../../home/pipelines/test/files/a"),
    ],
)
async def test_packet_data_cannot_name_a_file_outside_the_grant(
    autojump_clock, send, api, template, path
):
    unit = await send(path, document=template)
    assert (unit["error"]["type"], api.sent) == ("breach", [])


async def test_a_photo_is_uploaded_unless_it_is_too_large(autojump_clock, send, api, workspace):
    (workspace.folder / "small.png").write_bytes(b"png")
    (workspace.folder / "large.png").write_bytes(bytes(11 << 20))
    await send("small.png", photo="${data}", text="")
    assert (await send("large.png", photo="${data}"))["error"]["type"] == "too_large"
    assert api.sent == [("sendPhoto", {"chat_id": "7", "photo": ("small.png", b"png")})]


@pytest.mark.parametrize(
    ("times", "wait", "state"),
    [(3, 5, "delivered"), (4, 5, "dead_lettered"), (1, 900, "dead_lettered")],
)
async def test_a_429_is_waited_out_three_times(autojump_clock, workspace, api, times, wait, state):
    api.refusals["sendMessage"] = [refusal(429, "Too Many Requests", retry_after=wait)] * times
    workspace.define(input=PUSH, output=to_telegram(chat_id=7))
    async with running(workspace, bots=set_up_bots(workspace), transport=api.transport) as live:
        await live.push("hi")
        await trio.sleep(14)
        assert not api.sent
        await trio.sleep(2)
        assert workspace.states() == [state]


@pytest.mark.parametrize(
    ("reply", "type", "words"),
    [
        (refusal(403, "Forbidden: bot was blocked by the user"), "status", "403: Forbidden"),
        (refusal(400, "Bad Request: upgraded", migrate_to_chat_id=-1009), "status", "use -1009"),
        (Reply(502, b"<html>"), "status", "answered 502"),
        (Reply(200, b"<html>"), "decode", "not the Bot API's"),
    ],
)
async def test_a_refusal_is_typed_and_explained(autojump_clock, send, api, reply, type, words):
    api.refusals["sendMessage"] = [reply]
    error = (await send("hi"))["error"]
    assert (error["type"], words in str(error)) == (type, True)


async def test_a_lost_connection_names_no_url(autojump_clock, send):
    def refuse(request):
        raise httpx.ConnectError("refused")

    error = (await send("hi", transport=lambda: httpx.MockTransport(refuse)))["error"]
    assert error["type"] == "connection"
    assert "Telegram's sendMessage failed: refused" in error["message"]


async def test_a_token_replaces_that_of_the_named_bot(autojump_clock, workspace, api):
    output = to_telegram(bot="main", token="${secrets.t}", chat_id=7)
    workspace.define(input=PUSH, secrets={"t": "env:T"}, output=output)
    bots = set_up_bots(workspace, main={"token": "1:old"})
    async with running(workspace, bots=bots, transport=api.transport, environ={"T": TOKEN}) as live:
        await live.push("hi")
    assert workspace.states() == ["delivered"]
