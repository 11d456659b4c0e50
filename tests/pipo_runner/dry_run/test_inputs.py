import json

import pytest

from pipo_runner.dry_run.fixtures import read_fixtures
from pipo_runner.dry_run.suite import run_fixtures
from tests.support.workspace import http, to_file


def report_of(workspace, data, meta=None, **keys):
    (workspace.folder / "p.json").write_text(json.dumps({"data": data, "meta": meta or {}}))
    plan = workspace.define(output=to_file(), **keys).plan()
    (report,) = run_fixtures(plan, read_fixtures(workspace.folder), environ={}, log=print)
    return report.as_value()


def giving(data):
    return {"give": {"transform": "map", "with": {"data": data}}}


def test_a_fixture_keeps_the_headers_and_query_that_the_input_would(workspace):
    meta = {"headers": {"X-Kind": "push", "X-Try": 2, "Cookie": "c"}}
    input = http(headers=["X-Kind", "X-Try"], query=["site"])
    nodes = giving(["${meta.headers}", "${meta.query}"])
    (unit,) = report_of(workspace, 0, meta, input=input, nodes=nodes)["units"]
    assert unit["data"] == [{"x-kind": "push", "x-try": "2"}, {}]


def test_a_fixture_may_be_a_row_or_come_from_a_chain(workspace):
    meta = {"file": "a.csv", "row": 3, "occurrence": 2, "upstream": {"pipeline": "shop"}}
    input = {"via": "watch", "with": {"path": "in", "read": "rows"}}
    nodes = giving({key: f"${{meta.{key}}}" for key in meta})
    assert report_of(workspace, 0, meta, input=input, nodes=nodes)["units"][0]["data"] == meta


def test_an_inputs_filter_drops_a_fixture_before_any_step(workspace):
    input = http(reply={"body": "${result}"}) | {"filter": "data > 1"}
    report = report_of(workspace, 0, input=input, nodes={"say": {"tap": "log"}})
    assert (report["outcome"], report["units"][0]["path"], report["taps"]) == ("filtered", [], [])
    assert json.loads(report["reply"]["body"]) == {"packet_id": None, "state": "filtered"}


def test_a_handshake_is_answered_and_makes_no_packet(workspace):
    input = http(handshake={"when": "data.challenge", "respond": "${data.challenge}"})
    report = report_of(workspace, {"challenge": "k7"}, input=input)
    assert (report["outcome"], report["units"], report["reply"]["body"]) == ("answered", [], "k7")
    assert "reply" not in report_of(workspace, {}, input=input)


@pytest.mark.parametrize(
    ("respond", "status", "body"), [("accepted", 202, "1"), ("delivered", 200, "2")]
)
def test_the_reply_is_rendered(workspace, respond, status, body):
    input = http(
        respond=respond, reply={"headers": {"X-Id": "${meta.packet_id}"}, "body": "${data}"}
    )
    reply = report_of(workspace, 1, input=input, nodes=giving("${data + 1}"))["reply"]
    assert (reply["status"], reply["headers"]["X-Id"], reply["body"]) == (status, "p", body)


@pytest.mark.parametrize(
    ("event", "outcome"),
    [("seen", "delivered"), ("", "dead_lettered"), ("packet.delivered", "dead_lettered")],
)
def test_an_emit_tap_fails_as_it_would_live(workspace, event, outcome):
    nodes = {"say": {"tap": "emit", "with": {"event": "${data}"}}}
    assert report_of(workspace, event, nodes=nodes)["outcome"] == outcome


@pytest.mark.parametrize(("data", "outcome"), [({"a": 1}, "delivered"), (1, "dead_lettered")])
def test_a_table_tap_that_can_make_no_row_fails_as_it_would_live(workspace, data, outcome):
    nodes = {"keep": {"tap": "sqlite", "with": {"path": "tap.db", "table": "rows"}}}
    assert report_of(workspace, data, nodes=nodes)["outcome"] == outcome
    assert not (workspace.folder / "tap.db").exists()
