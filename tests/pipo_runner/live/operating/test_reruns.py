import json

import pytest
import trio

from pipo_runner.operations.handling import perform
from tests.pipo_runner.live.operating.asking import (
    by_branch,
    call,
    counts,
    ending_by,
    journaled,
    mapping,
    paths,
    push_each,
    refusal,
    refusing,
    settle,
)
from tests.support.virtual import PUSH, Endpoint, running, to_http
from tests.support.workspace import to_file, to_sqlite

FORKED = {
    "nodes": {"first": call("first"), "a": call("a"), "b": call("b", "first")},
    "output": to_sqlite() | {"from": ["a", "b"]},
}


def ids_of(packets):
    return sorted(each["packet_id"] for each in packets)


async def rerun_with_a_fix(workspace, output, **args):
    workspace.define(input=PUSH, nodes={"m": mapping({"n": 1})}, output=output)
    async with running(workspace) as live:
        id = await live.push({})
    workspace.define(input=PUSH, nodes={"m": mapping({"n": 2})}, output=output)
    async with running(workspace) as live:
        await live.do("rerun", from_="m", ids=[id], **args)
    assert workspace.states() == ["delivered"]
    return id


async def test_a_rerun_begins_at_its_step_with_the_data_it_had_there(workspace, autojump_clock):
    nodes = {"a": call("a"), "m": mapping("${data + 1}"), "b": call("b"), "n": mapping("${-data}")}
    workspace.define(input=PUSH, nodes=nodes, output=to_http())
    async with running(workspace, endpoint := Endpoint()) as live:
        (id,) = await push_each(live, 1)
        for step in ("b", "output", "m"):
            await live.do("rerun", from_=step, ids=[id], by="me")
            await settle()
        assert await counts(live, "accepted", "delivered", "pending") == (1, 1, 0)
    assert endpoint.data == [1, 2, -2, 2, -2, -2, 2, -2]
    assert {seen.key for seen in endpoint.seen if seen.path == "/"} == {id}
    told = {"by": "me", "from": "b", "version": 1, "was": "delivered"}
    assert journaled(workspace, "packet.rerun")[0].detail.items() >= told.items()


async def test_a_loop_is_rerun_from_its_first_arrival(workspace, autojump_clock):
    up = mapping({"n": "${data.n + 1}", "pass": "${meta.iteration}"})
    judge = call("judge", loop={"back_to": "up", "until": "data.n == 2", "max": 1})
    workspace.define(input=PUSH, nodes={"up": up, "judge": judge})
    async with running(workspace, endpoint := Endpoint()) as live:
        await live.do("rerun", from_="up", ids=await push_each(live, {"n": 0}))
    assert endpoint.data == [{"n": 1, "pass": 0}, {"n": 2, "pass": 1}] * 2


async def test_a_dropped_packet_is_rerun_without_its_error(workspace, autojump_clock):
    workspace.define(input=PUSH, nodes={"a": call("a", on_error={"then": "drop"})})
    async with running(workspace, endpoint := Endpoint(refusing("a"))) as live:
        ids = await push_each(live, {})
        endpoint.answer = refusing()
        await live.do("rerun", from_="a", ids=ids)
    assert [(unit["state"], unit["error"]) for unit in workspace.units()] == [("delivered", None)]


@pytest.mark.parametrize("mode", ["insert", "upsert"])
@pytest.mark.parametrize(("current", "n"), [(False, 1), (True, 2)])
async def test_a_rerun_replaces_the_row(workspace, autojump_clock, mode, current, n):
    id = await rerun_with_a_fix(workspace, to_sqlite(mode=mode), current=current)
    assert workspace.query() == [{"packet_id": id, "n": n}]
    (rerun,) = journaled(workspace, "packet.rerun")
    assert (rerun.detail["version"], rerun.detail.get("from_version")) == (
        n,
        1 if current else None,
    )


@pytest.mark.parametrize("batch", [{}, {"batch": {"size": 2}}], ids=["alone", "batched"])
async def test_a_rerun_appends_a_new_record(workspace, autojump_clock, batch):
    await rerun_with_a_fix(workspace, to_file() | batch, current=True)
    assert [json.loads(line)["data"]["n"] for line in workspace.text().splitlines()] == [1, 2]


async def test_a_rerun_outlasts_a_crash_and_revives_only_its_copy(workspace, autojump_clock):
    workspace.define(input=PUSH, **FORKED)
    async with ending_by("crash", workspace) as live:
        (id,) = await push_each(live, {})
        await live.do("pause")
        rerun = await live.do("rerun", from_="a", ids=[id])
    assert rerun["packets"] == [{"packet_id": id, "version": 1, "units": [f"{id}:a"]}]
    assert [by_branch(workspace)[branch] for branch in ("", "b")] == ["branched", "delivered"]
    async with running(workspace, endpoint := Endpoint()) as live:
        await live.do("resume")
    assert (paths(endpoint), workspace.states()) == (["a"], ["delivered"] * 3)


async def test_current_moves_the_rerun_copies_and_their_ancestors(workspace, autojump_clock):
    async with running(workspace.define(input=PUSH, **FORKED)) as live:
        id = await live.push({})
    async with running(workspace.define(input=PUSH, description="newer", **FORKED)) as live:
        await live.do("rerun", from_="a", ids=[id], current=True)
        await settle()
        assert by_branch(workspace, "version") == {"": 2, "a": 2, "b": 1}
        rerun = await live.do("rerun", from_="output", ids=[id])
    assert rerun["packets"][0]["units"] == [f"{id}:a", f"{id}:b"]
    assert (len(workspace.query()), workspace.states()) == (2, ["delivered"] * 3)


@pytest.mark.parametrize(
    ("before", "after", "step"),
    [
        ({"nodes": {"no": {"filter": "false"}, "a": call("a")}}, {}, "a"),
        (FORKED, {}, "first"),
        ({"nodes": {"a": call("a")}, "retention": {"data": "1m"}}, {}, "a"),
        ({"nodes": {"a": call("a")}}, {"nodes": {}}, "a"),
    ],
    ids=["never there", "fanned out", "cleared", "step gone"],
)
async def test_an_ineligible_packet_is_refused_by_id_and_otherwise_skipped(
    workspace, autojump_clock, before, after, step
):
    async with running(workspace.define(input=PUSH, **before)) as live:
        id = await live.push({})
    await trio.sleep(120)
    async with running(workspace.define(input=PUSH, **before | after)) as live:
        await settle()
        refused = await refusal(live, "rerun", from_=step, ids=[id], current=True)
        rerun = await live.do("rerun", from_=step, all=True, current=True)
    assert (refused.code, rerun["rerun"], ids_of(rerun["skipped"])) == ("invalid_state", 0, [id])


async def test_one_wrong_id_refuses_them_all(workspace, autojump_clock):
    workspace.define(input=PUSH, output=to_http())
    async with running(workspace, Endpoint(lambda seen: seen.data)) as live:
        good, dead = await push_each(live, 200, 400)
        for other, code in ((dead, "invalid_state"), ("unknown", "not_found")):
            assert (await refusal(live, "rerun", from_="output", ids=[good, other])).code == code
        assert (await refusal(live, "rerun", from_="typo", all=True)).code == "bad_request"
    assert journaled(workspace, "packet.rerun") == []


@pytest.mark.parametrize(
    ("selector", "chosen"),
    [
        ({"all": True}, 4),
        ({"last": 3}, 3),
        ({"since": "150s"}, 2),
        ({"since": "150s", "last": 3}, 2),
        ({"since": "150s", "last": 1}, 1),
    ],
)
async def test_selectors_take_the_newest_settled_packets(
    workspace, autojump_clock, selector, chosen
):
    workspace.define(input=PUSH, nodes={"keep": {"filter": "data"}}, output=to_http())
    async with running(workspace, Endpoint(lambda seen: seen.data)) as live:
        ids = []
        for data in (200, 0, 200, 0):
            ids += await push_each(live, data)
            await trio.sleep(60)
        await push_each(live, 400)
        rerun = await live.do("rerun", from_="keep", **selector)
    assert ids_of(rerun["packets"]) == ids[-chosen:]
    assert sorted(event.unit for event in journaled(workspace, "packet.rerun")) == ids[-chosen:]


async def test_a_plan_names_the_effects_and_changes_nothing(workspace, autojump_clock):
    workspace.define(input=PUSH, nodes={"a": call("a"), "m": mapping({}), "b": call("b")})
    async with running(workspace) as live:
        ids = await push_each(live, {})
        before = workspace.units()
        plan = await live.do("rerun", from_="m", all=True, dry=True)
    assert (plan["rerun"], ids_of(plan["packets"]), workspace.units()) == (1, ids, before)
    effects = [(each["step"], each["effect"]) for each in plan["path"]]
    assert effects == [("m", None), ("b", "external"), ("output", "write")]


async def test_a_bulk_rerun_takes_each_packet_once_and_tells_its_progress(
    workspace, autojump_clock
):
    workspace.define(input=PUSH, output=to_file(format="text"))
    progress, args = [], {"from": "output", "all": True}
    async with running(workspace) as live:
        await live.offer(range(450))
        await settle()
        rerun = await perform(live.runner.handlers, "rerun", args, lambda *p: progress.append(p))
    assert (rerun["rerun"], len(rerun["packets"]), progress[-1]) == (450, 100, (450, 450))
    assert sorted(map(int, workspace.text().split())) == sorted([*range(450)] * 2)
