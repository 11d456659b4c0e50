"""The outputs that need no server of their own, put through the SDK's contract suite."""

import csv
import io
import json

import pytest

from pipo_sdk.testing import Destination, OutputContract, ServerOutputContract
from tests.pipo_connectors.email.conftest import serve_mail  # noqa: F401
from tests.pipo_connectors.email.test_steps import config_for
from tests.pipo_connectors.telegram.bot_api import BotApi, set_up_bots
from tests.support.chains import Store, to_store
from tests.support.web import serving
from tests.support.workspace import to_file, to_sqlite, until


def from_lines(text):
    return [json.loads(line)["data"] for line in text.split("\n")[:-1]]


LOCAL = {
    "sqlite": (to_sqlite(), lambda w: w.query("select id, text from rows")),
    "jsonl": (to_file(), lambda w: from_lines(w.text())),
    "json": (to_file(format="json"), lambda w: [each["data"] for each in json.loads(w.text())]),
    "csv": (to_file(format="csv"), lambda w: list(csv.DictReader(io.StringIO(w.text(), "")))),
    "stdout": ({"to": "stdout"}, lambda w: from_lines(w.stdout_file.read_bytes().decode())),
}


class TestLocal(OutputContract):
    @pytest.fixture(params=LOCAL)
    def destination(self, request, workspace):
        output, read = LOCAL[request.param]
        replaces = request.param == "sqlite"
        return Destination(output=output, read=lambda: read(workspace), replaces=replaces)


class TestHttp(ServerOutputContract):
    @pytest.fixture
    async def receiver(self):
        async with serving() as server:
            yield server

    @pytest.fixture(params=[{}, {"batch": {"size": 50, "within": "5ms"}}], ids=["single", "batch"])
    def destination(self, request, receiver):
        def read():
            bodies = [each.json for each in receiver.requests]
            return [data for body in bodies for data in body] if request.param else bodies

        async def restart():
            await receiver.down()
            await receiver.up()

        output = {"to": "http", "with": {"url": receiver.url}, **request.param}
        return Destination(
            output=output, read=read, overlaps=True, restart=restart, may_repeat=True
        )

    async def test_a_rerun_writes_again(self, workspace, destination, receiver):
        await super().test_a_rerun_writes_again(workspace, destination)
        (unit,) = workspace.units()
        assert {each.headers["idempotency-key"] for each in receiver.requests} == {unit["id"]}


class TestPipeline(OutputContract):
    @pytest.fixture
    async def destination(self, workspace):
        def journaled():
            sql = "select payloads from steps where payloads is not null order by seq"
            return [json.loads(row["payloads"])[0][1] for row in store.query(sql, db=store.journal)]

        store = Store(workspace).define()
        async with store.running() as live:
            await live.do("pause")  # what it has journaled is all that the output promises
            yield Destination(output=to_store(), read=journaled, overlaps=True, replaces=True)


class TestTelegram(OutputContract):
    @pytest.fixture
    def destination(self, workspace):
        api = BotApi()
        return Destination(
            output={"to": "telegram", "with": {"chat_id": 7}},
            read=lambda: [json.loads(fields["text"]) for _, fields in api.sent],
            setting={"bots": set_up_bots(workspace), "transport": api.transport},
            overlaps=True,
            longest_text=4000,  # a longer message is cut
            many=20,
        )


class TestEmail(OutputContract):
    @pytest.fixture
    def destination(self, serve_mail):  # noqa: F811
        postbox = serve_mail()
        return Destination(
            output={"to": "email", "with": {"to": "a@x.test", "subject": "Hi", "text": "${data}"}},
            read=lambda: [json.loads(mail.get_content()) for mail in postbox.mails],
            setting={"config": config_for(postbox)},
            overlaps=True,
            many=20,
        )


@pytest.mark.parametrize("kind", ["sqlite", "jsonl", "json", "csv"])
async def test_a_replay_after_a_failed_check_leaves_one_record(workspace, kind):
    output, read = LOCAL[kind]
    if kind == "sqlite":
        check = {"check": "query", "with": {"sql": "select count(*) = 0 from ready"}}
    else:
        check = {"check": "file_exists", "with": {"path": "ready"}}
    workspace.define(output=output, delivered={**check, "within": "10ms"})
    async with workspace.running() as live:
        id = await live.accept({"id": 1, "text": "same"})
        await until(lambda: workspace.states() == ["dead_lettered"])
        workspace.query("create table ready (a)")
        (workspace.folder / "ready").touch()
        await live.do("replay", ids=[id])
    assert (workspace.states(), len(read(workspace))) == (["delivered"], 1)
    (unit,) = workspace.units()
    assert unit["result"].get("changes" if kind == "sqlite" else "skipped")
