import pytest

from pipo_lang.errors import PipoError
from pipo_runner.control.registry import read_entries
from pipo_runner.home import Home
from tests.pipo_connectors.telegram.bot_api import ADA, set_up_bots
from tests.support.workspace import until


async def test_a_second_poller_of_a_bot_is_refused_by_name(workspace, api):
    async with api.served() as url:
        bots = set_up_bots(workspace, url, alias={})
        async with workspace.define(input={"via": "telegram"}).running(bots=bots):
            await until(lambda: api.polls)
            assert read_entries(Home.at(str(workspace.home)))[0].telegram_bots == ["4242"]
            workspace.define(name="second", input={"via": "telegram", "with": {"bot": "alias"}})
            with pytest.raises(PipoError, match="polled by the pipeline 'test'"):
                await workspace.deliver(bots=bots)
        await workspace.deliver(bots=bots)


async def test_a_downloaded_file_goes_back_to_its_chat(workspace, api):
    workspace.define(
        input={"via": "telegram"},
        nodes={
            "ack": {"tap": "telegram", "with": {"text": "Got ${data.file.name}"}},
            "slim": {"transform": "map", "with": {"data": {"path": "${data.file.path}"}}},
        },
        output={"to": "telegram", "with": {"document": "${data.path}", "text": "Yours"}},
    )
    api.post(document=api.file(b"\0\r\n--bytes", file_name="a.bin"))
    async with api.served() as url, workspace.running(bots=set_up_bots(workspace, url)):
        await until(lambda: len(api.sent) == 2)
    file = ("Uf0-a.bin", b"\0\r\n--bytes")
    assert api.sent == [
        ("sendMessage", {"chat_id": ADA, "text": "Got a.bin"}),
        ("sendDocument", {"chat_id": str(ADA), "caption": "Yours", "document": file}),
    ]
    assert workspace.units()[0]["result"] == {"chat_id": ADA, "message_id": 2}
