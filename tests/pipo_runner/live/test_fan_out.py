import json

import pytest
import trio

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
)
from tests.support.virtual import PUSH, Endpoint, running, to_http
from tests.support.workspace import http, to_file, to_sqlite

FATES = {
    "delivered": {"filter": "true"},
    "filtered": {"filter": "false"},
    "dead_lettered": mapping("${iso('junk')}"),
}
COUNT_UP = mapping({"n": "${data.n + 1}", "pass": "${meta.iteration}"})


def two_branches(a, b, output=None):
    return {
        "nodes": {"a": a | {"from": "input"}, "b": b | {"from": "input"}},
        "output": (output or to_sqlite()) | {"from": ["a", "b"]},
    }


def looping(**loop):
    return {"back_to": "up", "until": "data.n >= 3", "max": 5, **loop}


async def test_nested_copies_keep_their_own_data_and_never_merge(workspace, autojump_clock):
    nodes = {
        "a": mapping({"way": "a"}),
        "b": mapping({"way": "b"}) | {"from": "input"},
        "c": mapping({"way": "${data.way}c"}) | {"from": "a"},
        "both": mapping({"way": "${data.way}!", "source": "${meta.source}"}) | {"from": ["b", "c"]},
    }
    workspace.define(input=PUSH, nodes=nodes, output=to_sqlite() | {"from": ["a", "both"]})
    async with running(workspace) as live:
        id = (await live.do("push", data={}, source="me"))["packet_id"]
    assert {row["packet_id"]: row["way"] for row in workspace.query()} == {
        f"{id}:a/output": "a",
        f"{id}:a/c": "ac!",
        f"{id}:b": "b!",
    }
    assert by_branch(workspace) == dict.fromkeys(["", "a", "b", "a/c", "a/output"], "delivered")
    assert set(by_branch(workspace, "source").values()) == {"me"}
    fanned = {event.unit: event.detail for event in journaled(workspace, "packet.fanned_out")}
    assert fanned == {id: {"branches": ["a", "b"]}, f"{id}:a": {"branches": ["a/c", "a/output"]}}


@pytest.mark.parametrize(
    ("a", "b", "parent"),
    [
        ("delivered", "dead_lettered", "dead_lettered"),
        ("dead_lettered", "filtered", "dead_lettered"),
        ("filtered", "delivered", "delivered"),
        ("filtered", "filtered", "filtered"),
    ],
)
async def test_a_parent_settles_by_its_copies(workspace, autojump_clock, a, b, parent):
    workspace.define(input=PUSH, **two_branches(FATES[a], FATES[b]))
    async with running(workspace) as live:
        (id,) = await push_each(live, {})
        assert await counts(live, "accepted", "pending", parent) == (1, 0, 1)
    assert by_branch(workspace) == {"": parent, "a": a, "b": b}
    (settled,) = [each for each in journaled(workspace, f"packet.{parent}") if each.unit == id]
    assert settled.detail["branches"] == {fate: [a, b].count(fate) for fate in FATES}


async def test_counts_listings_and_the_buffer_go_by_packets(workspace, autojump_clock):
    workspace.define(input=PUSH, buffer={"max": 2}, **two_branches(call("a"), FATES["delivered"]))
    async with running(workspace, Endpoint(takes=10)) as live:
        ids = await push_each(live, {}, {})
        assert await counts(live, "accepted", "pending", "delivered") == (2, 2, 0)
        listed = (await live.do("packets"))["packets"]
        assert [(each["packet_id"], each["state"], each["copies"]) for each in listed] == [
            (id, "branched", 2) for id in reversed(ids)
        ]
        assert (await refusal(live, "push", data={})).code == "unavailable"
        await trio.sleep(10)
        assert await counts(live, "accepted", "pending", "delivered") == (2, 0, 2)


async def test_a_route_fans_out_only_where_a_branch_has_two_readers(workspace, autojump_clock):
    nodes = {"sort": {"route": {"big": "data > 9", "small": "else"}}, "a": call("a", "sort.big")}
    output = to_http() | {"from": ["a", "sort.big", "sort.small"]}
    workspace.define(input=PUSH, nodes=nodes, output=output)
    async with running(workspace, endpoint := Endpoint()) as live:
        small, big = await push_each(live, 1, 10)
    written = {seen.key for seen in endpoint.seen if seen.path == "/"}
    assert written == {small, f"{big}:a", f"{big}:output"}


async def test_after_a_crash_only_the_unfinished_copy_goes_on(workspace, autojump_clock):
    endpoint = Endpoint(refusing("b"))
    workspace.define(input=PUSH, errors={"retry": 1}, **two_branches(call("a"), call("b")))
    async with ending_by("crash", workspace, endpoint) as live:
        await push_each(live, {})
    async with running(workspace, endpoint := Endpoint()):
        pass
    assert (paths(endpoint), workspace.states()) == (["b"], ["delivered"] * 3)


@pytest.mark.parametrize(
    ("then", "status", "copy", "state"),
    [
        ("drop", 200, "filtered", "delivered"),
        ("dead_letter", 502, "dead_lettered", "dead_lettered"),
    ],
)
async def test_respond_delivered_waits_for_the_last_copy(workspace, then, status, copy, state):
    late = FATES["dead_lettered"] | {"on_error": {"retry": 1, "delay": "100ms", "then": then}}
    workspace.define(input=http(respond="delivered"), **two_branches(FATES["delivered"], late))
    async with workspace.running() as live:
        response = await live.post({})
        assert by_branch(workspace) == {"": state, "a": "delivered", "b": copy}
    assert (response.status_code, response.json()["state"]) == (status, state)


async def test_a_loop_sends_its_result_back_until_it_is_good(workspace, autojump_clock):
    nodes = {"first": call("first"), "up": COUNT_UP, "judge": call("judge", loop=looping(max=2))}
    workspace.define(input=PUSH, nodes=nodes)
    async with running(workspace, endpoint := Endpoint()) as live:
        await live.push({"n": 0})
    assert paths(endpoint) == ["first", "judge", "judge", "judge"]
    assert endpoint.data[1:] == [{"n": n + 1, "pass": n} for n in range(3)]
    assert [row["n"] for row in workspace.query()] == [3]
    assert len(journaled(workspace, "node.looped")) == 2


@pytest.mark.parametrize(
    ("loop", "state", "code", "passes"),
    [
        ({"max": 2}, "dead_lettered", "loop.max", 3),
        ({"max": 1, "then": "drop"}, "filtered", "loop.max", 2),
        ({"until": "iso('junk')"}, "dead_lettered", "node.failed", 1),
    ],
)
async def test_a_loop_that_cannot_finish(workspace, autojump_clock, loop, state, code, passes):
    workspace.define(input=PUSH, nodes={"up": call("up", loop=looping(**loop))})
    async with running(workspace, endpoint := Endpoint()) as live:
        await live.push({"n": 0})
    (unit,) = workspace.units()
    assert (unit["state"], unit["error"]["code"], len(endpoint.seen)) == (state, code, passes)


async def test_two_loops_share_one_count(workspace, autojump_clock):
    again = call("again", loop={"back_to": "again", "until": "false", "max": 3})
    workspace.define(input=PUSH, nodes={"up": COUNT_UP | {"loop": looping()}, "again": again})
    async with running(workspace, endpoint := Endpoint()) as live:
        await live.push({"n": 0})
    assert paths(endpoint) == ["again"] * 2


async def test_a_loop_keeps_its_count_through_a_crash(workspace, autojump_clock):
    nodes = {"up": COUNT_UP, "judge": call("judge", loop=looping())}
    workspace.define(input=PUSH, nodes=nodes)
    endpoint = Endpoint(takes=10)
    async with ending_by("crash", workspace, endpoint) as live:
        await live.push({"n": 0})
        await trio.sleep(15)
    async with running(workspace, endpoint):
        pass
    assert [data["pass"] for data in endpoint.data] == [0, 1, 1, 2]


async def test_looping_back_above_a_fan_out_makes_new_copies(workspace, autojump_clock):
    nodes = {"up": COUNT_UP, "judge": {"filter": "true", "loop": looping(until="data.n >= 2")}}
    workspace.define(input=PUSH, nodes=nodes, output=to_file() | {"from": ["up", "judge"]})
    async with running(workspace) as live:
        await live.push({"n": 0})
    branches = ["", "judge", "output", "judge/judge", "judge/output"]
    assert by_branch(workspace) == dict.fromkeys(branches, "delivered")
    written = [json.loads(line)["data"] for line in workspace.text().splitlines()]
    assert sorted((data["n"], data["pass"]) for data in written) == [(1, 0), (2, 1), (2, 1)]
