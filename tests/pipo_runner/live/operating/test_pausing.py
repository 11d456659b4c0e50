import pytest
import trio

from tests.pipo_runner.live.operating.asking import (
    call,
    counts,
    ending_by,
    journaled,
    paths,
    push_each,
    refusal,
    settle,
)
from tests.support.virtual import PUSH, Endpoint, running, to_http
from tests.support.workspace import http


async def test_a_pause_journals_packets_and_a_resume_processes_them(workspace, autojump_clock):
    workspace.define(input=PUSH, concurrency=1, buffer={"max": 3}, output=to_http())
    async with running(workspace, endpoint := Endpoint()) as live:
        assert [(await live.do("pause"))["already"] for _ in "12"] == [False, True]
        await push_each(live, 1, 2, 3)
        assert (await refusal(live, "push", data=4)).code == "unavailable"
        await trio.sleep(60)
        assert (endpoint.seen, await counts(live, "pending")) == ([], (3,))
        assert [(await live.do("resume"))["already"] for _ in "12"] == [False, True]
    assert endpoint.data == [1, 2, 3]
    assert [e.detail["reason"] for e in journaled(workspace, "pipeline.paused")] == ["manual"]


async def test_not_even_a_filter_runs_during_a_pause(workspace, autojump_clock):
    workspace.define(input=PUSH, nodes={"none": {"filter": "false"}})
    async with running(workspace) as live:
        await live.do("pause")
        await push_each(live, {})
        assert workspace.states() == ["accepted"]


async def test_a_running_step_ends_and_neither_the_next_nor_a_retry_begins(
    workspace, autojump_clock
):
    workspace.define(input=PUSH, nodes={"a": call("a", on_error={"retry": 1}), "b": call("b")})
    async with running(
        workspace, endpoint := Endpoint(lambda seen: seen.data["s"], takes=5)
    ) as live:
        await push_each(live, {"s": 200}, {"s": 400})
        await live.do("pause")
        await trio.sleep(60)
        assert paths(endpoint) == ["a", "a"]
        await live.do("resume")
        await settle()
        assert sorted(paths(endpoint)[2:]) == ["a", "b"]


@pytest.mark.parametrize("how", ["drain", "stop", "crash"])
async def test_a_pause_and_its_reason_outlast_the_runner(workspace, autojump_clock, how):
    workspace.define(input=PUSH, output=to_http())
    async with ending_by(how, workspace, endpoint := Endpoint()) as live:
        await live.do("pause", reason="moving house")
        await live.push(1)
    assert trio.current_time() < 1
    async with ending_by(how, workspace, endpoint) as live:
        await push_each(live, 2)
        status = await live.do("status")
        assert (status["state"], status["paused_reason"]) == ("paused", "moving house")
        assert endpoint.seen == []
        await live.do("resume")
    async with running(workspace, endpoint) as live:
        assert live.runner.state == "active"
    assert workspace.states() == ["delivered"] * 2


async def test_a_push_passes_the_inputs_rules(workspace, autojump_clock):
    (workspace.folder / "s.json").write_text('{"required": ["n"]}')
    workspace.define(input=PUSH | {"schema": "s.json", "validate": ["data.n > 0"]})
    async with running(workspace) as live:
        accepted = await live.do("push", data={"n": 1})
        refused = [await refusal(live, "push", data=data) for data in ({}, {"n": 0})]
    good, *bad = workspace.units()
    assert accepted == {"packet_id": good["id"], "state": "accepted"}
    assert (good["trigger"], good["source"]) == ("push", "control")
    assert [(each.code, each.extra["packet_id"]) for each in refused] == [
        ("rejected", unit["id"]) for unit in bad
    ]
    assert [unit["error"]["code"] for unit in bad] == ["input.schema", "input.invalid"]


async def test_a_push_goes_to_the_input_that_it_names(workspace):
    workspace.define(inputs={"web": http("text"), "hand": PUSH})
    async with workspace.running() as live:
        for name in ("web", "hand"):
            await live.do("push", data={"n": name}, input=name, source="me")
        assert (await refusal(live, "push", data={}, input="other")).code == "bad_request"
    assert [(u["input"], u["source"], u["state"]) for u in workspace.units()] == [
        ("web", "me", "delivered"),
        ("hand", "me", "delivered"),
    ]


async def test_a_draining_pipeline_takes_no_new_work(workspace, autojump_clock):
    workspace.define(input=PUSH, output=to_http())
    async with running(workspace, Endpoint(takes=10)) as live:
        (id,) = await push_each(live, {})
        assert [(await live.do("drain"))["already"] for _ in "12"] == [False, True]
        assert (await refusal(live, "push", data={})).code == "unavailable"
        for op, args in {
            "replay": {"all": True},
            "rerun": {"all": True, "from_": "output"},
            "resolve": {"ids": [id], "action": "retry"},
            "apply": {"source": workspace.file.read_text()},
            "rollback": {"version": 1},
        }.items():
            assert (await refusal(live, op, **args)).code == "invalid_state"


@pytest.mark.parametrize("op", ["drain", "stop"])
async def test_a_stop_is_in_the_journal_before_it_is_answered(workspace, autojump_clock, op):
    """Or a power cut right after the answer would undo it."""
    async with running(workspace.define(input=PUSH)) as live:
        await live.push({})
        await live.do(op)
        facts = workspace.query("select * from facts", db=workspace.journal)
        is_asked = {fact["name"]: fact["value"] for fact in facts}.get("stopping") == "true"
        # A quick stop is over by then, which clears that.
        assert is_asked or "pipeline.stopped" in [event[0] for event in workspace.events(None)]
