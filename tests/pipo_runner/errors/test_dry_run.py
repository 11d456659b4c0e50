"""Rules, holds, lanes, rates and the sink under `pipo test`."""

import json

import pytest

from tests.pipo_runner.errors.scenes import ASK
from tests.support.process import pipo
from tests.support.workspace import to_file

DOWN = {"$error": "down"}


def run_test(workspace, fixtures, *options):
    folder = workspace.folder / "fixtures"
    folder.mkdir()
    for name, fixture in fixtures.items():
        (folder / f"{name}.json").write_text(json.dumps(fixture))
    return pipo("test", ".", "--home", workspace.home, *options, cwd=workspace.folder)


def snapshots(workspace, **fixtures):
    done, folder = run_test(workspace, fixtures), workspace.folder / "fixtures"
    assert done.returncode == 0, done.stdout + done.stderr
    return [json.loads((folder / f"__snapshots__/{n}.snap.json").read_text()) for n in fixtures]


def stubbed(data, answer):
    return {"data": data, "stubs": {"ask": answer}}


def test_rules_decide_as_in_a_live_run(workspace):
    (workspace.folder / "f.js").write_text("export const obey = (error, data) => data.answer;")
    rules = [
        {"when": "error.message == 'busy'", "retry": "forever", "delay": "30s"},
        {"retry": 1},
        {"when": "data.vip", "then": "block"},
        {"use": "fn.obey"},
    ]
    workspace.define(fn="f.js", nodes={"ask": ASK | {"on_error": {"rules": rules}}})
    results = snapshots(
        workspace,
        busy=stubbed({}, [{"$error": "busy"}] * 5 + [{"n": 1}]),
        vip=stubbed({"vip": True}, DOWN),
        saved=stubbed({"answer": {"data": {"n": 2}}}, DOWN),
        waited=stubbed({"answer": {"retry_after": 600}}, [DOWN, DOWN, {"n": 3}]),
        lost=stubbed({}, DOWN),
    )
    assert [(each["outcome"], len(each["calls"])) for each in results] == [
        ("delivered", 6),
        ("blocked", 2),
        ("delivered", 2),
        ("delivered", 3),
        ("dead_lettered", 2),
    ]
    assert results[2]["units"][0]["data"] == {"n": 2}


def test_a_stub_fails_in_the_ways_that_rules_tell_apart(workspace):
    rules = [
        {"when": "error.type == 'status' && error.retry_after == 7", "then": "drop"},
        {"when": "error.status == 401", "then": "block"},
        {"when": "'timeout' in error.types", "retry": 2},
    ]
    workspace.define(nodes={"ask": ASK | {"on_error": {"rules": rules}}})
    errors = {
        "limited": {"status": 429, "retry_after": 7},
        "expired": {"status": 401, "message": "who are you"},
        "slow": {"type": "timeout"},
        "hopeless": {"type": "timeout", "permanent": True},
    }
    results = snapshots(workspace, **{n: stubbed({}, {"$error": e}) for n, e in errors.items()})
    assert [(each["outcome"], len(each["calls"])) for each in results] == [
        ("filtered", 1),
        ("blocked", 1),
        ("dead_lettered", 3),
        ("dead_lettered", 1),
    ]
    assert results[1]["units"][0]["error"]["message"] == "who are you"


@pytest.mark.parametrize("field", ["status", "statsu"])
def test_a_stubbed_error_with_a_wrong_field_fails_the_fixture(workspace, field):
    workspace.define(nodes={"ask": ASK | {"on_error": {"then": "drop"}}})
    done = run_test(workspace, {"a": stubbed({}, {"$error": {field: "429"}})}, "--json")
    assert done.returncode == 1
    assert "stub.invalid" in done.stdout
    assert f"'{field}'" in done.stdout


def test_a_rate_is_not_waited_for_and_a_bad_lane_rejects(workspace):
    loop = {"back_to": "count", "until": "meta.iteration == 2", "max": 5}
    count = {"transform": "map", "with": {"data": "${data}!"}, "rate": "1/h", "loop": loop}
    output = to_file() | {"rate": "1/h"}
    workspace.define(order_by="lower(data)", nodes={"count": count}, output=output)
    good, bad = snapshots(workspace, good="a", bad=1)
    assert (good["outcome"], good["units"][0]["data"]) == ("delivered", "a!!!")
    assert (bad["outcome"], bad["error"]["rule"]) == ("rejected", "order_by")


def test_the_sink_is_rendered_and_not_written(workspace):
    workspace.define(nodes={"ask": ASK}, dead_letter=to_file("${data.error.node}.jsonl"))
    dead, fine = snapshots(workspace, dead=stubbed({}, DOWN), fine=stubbed({}, {"n": 1}))
    assert (dead["outcome"], len(dead["units"])) == ("dead_lettered", 1)
    assert dead["units"][0]["dead_letter"]["with"] == {"path": "ask.jsonl"}
    assert "dead_letter" not in fine["units"][0]
    assert not (workspace.folder / "ask.jsonl").exists()
