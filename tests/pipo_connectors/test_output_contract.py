"""What every output promises, whatever it writes to."""

import csv
import io
import json

import pytest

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


@pytest.fixture(params=[*OUTPUTS, "http", "http batch", "pipeline"])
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
def output(kind, receiver):
    to_http = {"to": "http", "with": {"url": receiver.url}}
    remote = {
        "http": to_http,
        "http batch": to_http | {"batch": {"size": 50, "within": "5ms"}},
        "pipeline": to_store(),
    }
    return remote.get(kind) or OUTPUTS[kind][0]


@pytest.fixture
def read(kind, receiver, store):
    def journaled(workspace):
        sql = "select payloads from steps where payloads is not null order by seq"
        return [json.loads(row["payloads"])[0][1] for row in store.query(sql, db=store.journal)]

    remote = {
        "http": lambda workspace: [request.json for request in receiver.requests],
        "http batch": lambda workspace: [e for request in receiver.requests for e in request.json],
        "pipeline": journaled,
    }
    return remote.get(kind) or OUTPUTS[kind][1]


@pytest.fixture
def in_order(kind):
    """Requests overlap unless the pipeline says otherwise."""
    return {} if kind in OUTPUTS else {"concurrency": 1}


async def test_values_arrive_unchanged(workspace, output, read, in_order):
    texts = ["007", 'a,"b"\r\nc', "nul\0nul", "é🍋\u2028", "'); drop table rows; --", "x" * 200_000]
    await workspace.define(output=output, **in_order).deliver(
        *({"id": 9007199254740993, "text": text} for text in texts)
    )
    assert [(str(row["id"]), row["text"]) for row in read(workspace)] == [
        ("9007199254740993", text) for text in texts
    ]


async def test_groups_and_restarts_keep_each_packet_once_and_in_order(
    workspace, output, read, in_order
):
    workspace.define(input=http("csv"), output=output, **in_order)
    for ids in (range(300), range(300, 307)):
        async with workspace.running() as live:
            await live.post(content="id,text\n" + "".join(f"{id},same\n" for id in ids))
    assert [int(row["id"]) for row in read(workspace)] == list(range(307))
    assert set(workspace.states()) == {"delivered"}


async def test_masking_does_not_change_what_is_delivered(workspace, output, read):
    workspace.define(secrets={"s": "env:S"}, output=output)
    await workspace.deliver({"id": 1, "text": "a long secret"}, environ={"S": "a long secret"})
    assert read(workspace)[0]["text"] == "a long secret"


async def test_a_first_packet_without_an_optional_field_does_not_fail_the_rest(
    workspace, output, read, in_order
):
    shape = {"transform": "map", "with": {"data": {"id": "${data.id}", "text": "${data.text}"}}}
    workspace.define(nodes={"shape": shape, "pass": {"filter": "true"}}, output=output, **in_order)
    await workspace.deliver({"id": 1}, {"id": 2, "text": "here"})
    assert [row.get("text") or None for row in read(workspace)] == [None, "here"]


async def test_a_rerun_writes_again(workspace, kind, output, read, receiver):
    async with workspace.define(output=output).running() as live:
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
