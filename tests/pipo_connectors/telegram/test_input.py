import json
from pathlib import Path

import pytest
import trio

from pipo_lang.errors import PipoError
from pipo_sdk.testing import InputContract, Source
from tests.pipo_connectors.telegram.bot_api import ADA, TOKEN, refusal, set_up_bots
from tests.support.virtual import running
from tests.support.workspace import to_file

DAY_S = 86_400


def telegram(**settings):
    return {"via": "telegram", "with": settings}


@pytest.fixture
def listen(workspace, api):
    """Run for a while, and give all the data that has ever been delivered."""

    async def listen(seconds=5, *, bot=None, environ=None, **settings):
        bots = set_up_bots(workspace, main=bot or {})
        workspace.define(input=telegram(**settings), output=to_file("out.jsonl"))
        async with running(workspace, bots=bots, transport=api.transport, environ=environ or {}):
            await trio.sleep(seconds)
        path = workspace.folder / "out.jsonl"
        lines = path.read_text().splitlines() if path.exists() else []
        return [json.loads(line)["data"] for line in lines]

    return listen


class TestContract(InputContract):
    @pytest.fixture
    def source(self, workspace, api):
        return Source(
            input=telegram(),
            add=lambda numbers: [api.post(str(number)) for number in numbers],
            number_of=lambda data: int(data["text"]),
            setting={"bots": set_up_bots(workspace), "transport": api.transport},
        )


async def test_a_message_becomes_a_packet_and_is_then_confirmed(autojump_clock, listen, api):
    api.post("Hello")
    assert await listen(poll_every="40s") == [
        {
            "message_id": 700,
            "date": "2026-01-01T00:00:00.000Z",
            "chat_id": ADA,
            "chat_type": "private",
            "from": {"id": ADA, "username": None, "name": "Ada L"},
            "text": "Hello",
            "file": None,
        }
    ]
    assert [(poll.get("offset"), poll["timeout"]) for poll in api.polls] == [(None, 40), (701, 40)]


@pytest.mark.parametrize(
    ("bot", "settings", "heard"),
    [
        ({}, {}, ["ada", "ada in a group"]),
        ({}, {"allow": [-5]}, ["ada in a group", "eve in a group", "a channel"]),
        ({}, {"allow": []}, []),
        ({"allow": []}, {}, []),
    ],
)
async def test_only_allowed_chats_and_senders_are_heard(
    autojump_clock, listen, api, workspace, bot, settings, heard
):
    api.post("ada")
    api.post("eve", chat=66, sender=66)
    api.post("eve again", chat=66, sender=66)
    api.post("ada in a group", chat=-5)
    api.post("eve in a group", chat=-5, sender=66)
    api.post("a channel", chat=-5, sender=None, kind="channel_post")
    api.post("an edit", kind="edited_message")
    assert [data["text"] for data in await listen(bot=bot, **settings)] == heard
    assert workspace.log().count("chat 66, user 66") == 1
    assert not api.unconfirmed


async def test_a_malformed_update_does_not_stop_the_next(autojump_clock, listen, api, workspace):
    api.post("odd", date="yesterday")
    api.post("fine")
    assert [data["text"] for data in await listen()] == ["fine"]
    assert "skipped the update 700" in workspace.log()


async def test_ids_that_begin_lower_after_a_quiet_week_are_not_confirmed_unseen(
    autojump_clock, listen, api
):
    api.post("before")
    await listen()
    await trio.sleep(8 * DAY_S)
    api.next_id = 12
    api.post("after")
    assert [data["text"] for data in await listen()] == ["before", "after"]


async def test_a_running_input_lets_go_of_its_offset_within_a_week(autojump_clock, listen, api):
    api.post("before")
    await listen(1)
    await trio.sleep(3 * DAY_S - 30)
    await listen(60)
    assert "offset" in api.polls[-3]
    assert "offset" not in api.polls[-1]


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("résumé 2.pdf", "Uf0-résumé_2.pdf"),
        ("../../journal.db", "Uf0-_.__._journal.db"),
        ("a\0b\n.pipo", "Uf0-a_b__pipo"),
        ("é" * 400 + ".txt", "Uf0-" + "é" * 98 + ".txt"),
    ],
)
async def test_a_file_is_saved_in_the_pipelines_own_folder(
    autojump_clock, listen, api, workspace, name, saved
):
    api.post(caption="see", document=api.file(b"content", file_name=name, mime_type="a/b"))
    (data,) = await listen()
    path = workspace.journal.parent / "files" / saved
    described = {"file_id": "f0", "name": name, "mime_type": "a/b", "size": 7, "path": str(path)}
    assert (data["text"], data["file"]) == ("see", {"kind": "document", **described})
    assert path.read_bytes() == b"content"


async def test_the_largest_photo_is_taken_and_an_animation_is_no_document(
    autojump_clock, listen, api
):
    api.post(photo=[api.file(b"large", width=9, height=9), api.file(b"s", width=1, height=1)])
    api.post(animation=(moving := api.file(b"gif")), document=moving)
    photo, animation = (data["file"] for data in await listen())
    assert (photo["name"], Path(photo["path"]).read_bytes()) == ("photo.jpg", b"large")  # noqa: ASYNC240
    assert animation["kind"] == "animation"


async def test_download_false_keeps_the_description(autojump_clock, listen, api):
    api.post(voice=api.file(b"ogg"))
    (data,) = await listen(download=False)
    assert (data["file"]["kind"], data["file"]["path"]) == ("voice", None)


@pytest.mark.parametrize("declared", [21 << 20, None])
async def test_a_file_that_is_too_large_has_no_path(
    autojump_clock, listen, api, workspace, declared
):
    api.post(video=api.file(bytes(21 << 20), file_size=declared))
    (data,) = await listen()
    assert data["file"]["path"] is None
    assert "comes without a path" in workspace.log()


@pytest.mark.parametrize(("failures", "is_saved"), [(2, True), (99, False)])
async def test_a_download_is_tried_again_but_not_for_ever(
    autojump_clock, listen, api, failures, is_saved
):
    api.refusals["getFile"] = [refusal(502, "Bad Gateway")] * failures
    api.post(document=api.file(b"x"))
    api.post("next")
    first, second = await listen(30)
    assert (bool(first["file"]["path"]), second["text"]) == (is_saved, "next")


@pytest.mark.parametrize(
    ("status", "said", "hint"),
    [
        (409, "Conflict: terminated by other getUpdates request", "another program"),
        (409, "Conflict: can't use getUpdates method while webhook is active", "deleteWebhook"),
        (401, "Unauthorized", "@BotFather"),
        (500, f"no route to /bot{TOKEN.replace(':', '%3A')}/getUpdates", "/bot***/"),
    ],
)
async def test_a_refusal_is_explained_and_outlasted(
    autojump_clock, listen, api, workspace, status, said, hint
):
    api.refusals["getUpdates"] = [refusal(status, said)]
    api.post("later")
    assert len(await listen(bot={"token": "env:BOT"}, environ={"BOT": TOKEN + "\n"})) == 1
    assert hint in workspace.log()
    assert "secret_part" not in workspace.log() + str(workspace.events(None))


def test_two_inputs_cannot_share_a_bot_under_two_names(workspace):
    workspace.define(inputs={"a": telegram(), "b": telegram(bot="alias")})
    bots = set_up_bots(workspace, alias={})
    with pytest.raises(PipoError, match="polled by the input 'a'"), workspace.assembled(bots=bots):
        pass


@pytest.mark.parametrize(
    ("settings", "environ", "message"),
    [
        ({"bot": "alert"}, {}, "no Telegram bot 'alert'"),
        ({}, {}, "BOT is not set"),
        ({}, {"BOT": "hunter2/../x"}, "'main' is not a Telegram token$"),
        ({"token": ""}, {"BOT": TOKEN}, "with.token is empty"),
    ],
)
def test_a_bot_that_cannot_be_used_refuses_the_start(workspace, settings, environ, message):
    bots = set_up_bots(workspace, main={"token": "env:BOT"})
    workspace.define(input=telegram(**settings))
    with pytest.raises(PipoError, match=message), workspace.assembled(bots=bots, environ=environ):
        pass
