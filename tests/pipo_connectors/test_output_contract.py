"""What every output promises, whatever it writes to."""

import csv
import io
import json

import pytest

from tests.pipo_connectors.email.conftest import serve_mail  # noqa: F401
from tests.pipo_connectors.email.test_steps import config_for
from tests.pipo_connectors.telegram.bot_api import BotApi, set_up_bots
from tests.support.chains import Store, to_store
from tests.support.web import serving
from tests.support.workspace import http, to_file, to_sqlite, until


def from_lines(text):
    return [json.loads(line)["data"] for line in text.split("\n")[:-1]]


OUTPUTS = {
    "sqlite": (to_sqlite(), lambda w: w.query("select id, text from rows")),
    "jsonl": (to_file(), lambda w: from_lines(w.text())),
    "json": (to_file(format="json"), lambda w: [each["data"] for each in json.loads(w.text())]),
    "csv": (to_file(format="csv"), lambda w: list(csv.DictReader(io.StringIO(w.text(), "")))),
    "stdout": ({"to": "stdout"}, lambda w: from_lines(w.stdout_file.read_bytes().decode())),
}
MESSAGES = ("telegram", "email")


@pytest.fixture(params=[*OUTPUTS, "http", "http batch", "pipeline", *MESSAGES])
def kind(request):
    return request.param


@pytest.fixture
async def receiver():
    async with serving() as server:
        yield server


@pytest.fixture
async def store(kind, workspace):
    if kind != "pipeline":
        yield None
        return
    store = Store(workspace).define()
    async with store.running() as live:
        await live.do("pause")  # what it has journaled is all that the output promises
        yield store


@pytest.fixture
def bot_api():
    return BotApi()


@pytest.fixture
def postbox(kind, request):
    return request.getfixturevalue("serve_mail")() if kind == "email" else None


@pytest.fixture
def setting(kind, workspace, bot_api, postbox):
    """What the runner needs from its home."""
    if kind == "telegram":
        return {"bots": set_up_bots(workspace), "transport": bot_api.transport}
    return {"config": config_for(postbox)} if postbox else {}


@pytest.fixture
def output(kind, receiver):
    to_http = {"to": "http", "with": {"url": receiver.url}}
    remote = {
        "http": to_http,
        "http batch": to_http | {"batch": {"size": 50, "within": "5ms"}},
        "pipeline": to_store(),
        "telegram": {"to": "telegram", "with": {"chat_id": 7}},
        "email": {"to": "email", "with": {"to": "a@x.test", "subject": "Hi", "text": "${data}"}},
    }
    return remote.get(kind) or OUTPUTS[kind][0]


@pytest.fixture
def read(kind, receiver, store, bot_api, postbox):
    def journaled(workspace):
        sql = "select payloads from steps where payloads is not null order by seq"
        return [json.loads(row["payloads"])[0][1] for row in store.query(sql, db=store.journal)]

    remote = {
        "http": lambda workspace: [request.json for request in receiver.requests],
        "http batch": lambda workspace: [e for request in receiver.requests for e in request.json],
        "pipeline": journaled,
        "telegram": lambda workspace: [json.loads(fields["text"]) for _, fields in bot_api.sent],
        "email": lambda workspace: [json.loads(mail.get_content()) for mail in postbox.mails],
    }
    return remote.get(kind) or OUTPUTS[kind][1]


@pytest.fixture
def in_order(kind):
    """Requests overlap unless the pipeline says otherwise."""
    return {} if kind in OUTPUTS else {"concurrency": 1}


async def test_values_arrive_unchanged(workspace, kind, output, read, in_order, setting):
    long = "x" * (4000 if kind == "telegram" else 200_000)  # a longer message is cut
    texts = ["007", 'a,"b"\r\nc', "nul\0nul", "é🍋\u2028", "'); drop table rows; --", long]
    await workspace.define(output=output, **in_order).deliver(
        *({"id": 9007199254740993, "text": text} for text in texts), **setting
    )
    assert [(str(row["id"]), row["text"]) for row in read(workspace)] == [
        ("9007199254740993", text) for text in texts
    ]


async def test_groups_and_restarts_keep_each_packet_once_and_in_order(
    workspace, kind, output, read, in_order, setting
):
    many = 20 if kind in MESSAGES else 300
    workspace.define(input=http("csv"), output=output, **in_order)
    for ids in (range(many), range(many, many + 7)):
        async with workspace.running(**setting) as live:
            await live.post(content="id,text\n" + "".join(f"{id},same\n" for id in ids))
    assert [int(row["id"]) for row in read(workspace)] == list(range(many + 7))
    assert set(workspace.states()) == {"delivered"}


async def test_masking_does_not_change_what_is_delivered(workspace, output, read, setting):
    workspace.define(secrets={"s": "env:S"}, output=output)
    await workspace.deliver(
        {"id": 1, "text": "a long secret"}, environ={"S": "a long secret"}, **setting
    )
    assert read(workspace)[0]["text"] == "a long secret"


async def test_a_first_packet_without_an_optional_field_does_not_fail_the_rest(
    workspace, output, read, in_order, setting
):
    shape = {"transform": "map", "with": {"data": {"id": "${data.id}", "text": "${data.text}"}}}
    workspace.define(nodes={"shape": shape, "pass": {"filter": "true"}}, output=output, **in_order)
    await workspace.deliver({"id": 1}, {"id": 2, "text": "here"}, **setting)
    assert [row.get("text") or None for row in read(workspace)] == [None, "here"]


async def test_a_rerun_writes_again(workspace, kind, output, read, receiver, setting):
    async with workspace.define(output=output).running(**setting) as live:
        id = await live.accept({"id": 1, "text": "same"})
        await until(lambda: workspace.states() == ["delivered"])
        await live.do("rerun", from_="output", ids=[id])
    assert workspace.states() == ["delivered"]
    assert len(read(workspace)) == (1 if kind in ("sqlite", "pipeline") else 2)
    assert {request.headers["idempotency-key"] for request in receiver.requests} <= {id}


@pytest.mark.parametrize("kind", ["sqlite", "jsonl", "json", "csv"])
async def test_a_replay_after_a_failed_check_leaves_one_record(workspace, kind, output, read):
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
