"""A pipeline's graph and activity, from its runner and from its journal."""

import trio

from pipo_runner.history import answer_offline
from pipo_runner.home import Home
from tests.support.workspace import http, to_file, until

FAILING = {"transform": "map", "with": {"data": {"at": "${iso(data.at)}"}}}
GOOD = {"at": 0}


def at_rest(workspace, op, environ=None, **args):
    return answer_offline(Home.at(str(workspace.home)), "test", op, args, environ or {})


async def stats_after(live, **wanted):
    """The journal shows a commit a moment before the meter hears of it."""
    with trio.fail_after(20):
        while wanted.items() - (stats := (await live.do("status"))["stats"])["this_run"].items():
            await live.do("graph")  # which lets the runner go on
    return stats


def counts(graph):
    return {node["id"]: tuple(node["counts"].values())[:4] for node in graph["nodes"]}


def by_node(graph, key):
    """Only where it is not 0."""
    found = {node["id"]: (node | node["counts"])[key] for node in graph["nodes"]}
    return {id: count for id, count in found.items() if count}


def types(activity):
    return [event["type"] for event in activity["events"]]


async def test_each_pass_is_counted_once_at_its_step_and_outlasts_the_run(workspace):
    workspace.define(
        input=http() | {"filter": "data.n != 0", "validate": ["data.n != 1"]},
        nodes={
            "keep": {"filter": "data.n != 2", "label": "Not two"},
            "pick": {"route": {"low": "data.n < 9", "high": "else"}},
            "stamp": {**FAILING, "from": "pick.low"},
        },
        output=to_file() | {"from": ["stamp", "pick.high"]},
    )
    expected = {  # in, ok, failed, filtered
        "input": (6, 4, 1, 1),
        "keep": (4, 3, 0, 1),
        "pick": (3, 3, 0, 0),
        "stamp": (2, 1, 1, 0),
        "output": (2, 2, 0, 0),
    }
    async with workspace.running() as live:
        for data in ({"n": 0}, {"n": 1}, {"n": 2}, {"n": 3}, {"n": 4, **GOOD}, {"n": 9}):
            await live.post(data)
        await stats_after(live, delivered=2)
        graph = await live.do("graph")
    assert counts(graph) == expected
    assert at_rest(workspace, "graph") == graph
    assert [(node["kind"], node["uses"], node["label"]) for node in graph["nodes"]] == [
        ("input", "http", "input"),
        ("filter", None, "Not two"),
        ("route", None, "pick"),
        ("transform", "map", "stamp"),
        ("output", "file", "output"),
    ]
    assert graph["nodes"][-1]["from"] == [
        {"node": "stamp", "branch": None, "passed": 1},
        {"node": "pick", "branch": "high", "passed": 1},
    ]
    assert [edge["passed"] for node in graph["nodes"] for edge in node["from"]] == [4, 3, 2, 1, 1]
    await workspace.deliver({"n": 9})
    assert counts(at_rest(workspace, "graph"))["output"] == (3, 3, 0, 0)


async def test_copies_count_at_their_steps_and_their_packet_once_in_this_run(workspace):
    fork = {"filter": "true", "from": "input"}
    workspace.define(nodes={"a": fork, "b": fork}, output=to_file() | {"from": ["a", "b"]})
    await workspace.deliver({})
    async with workspace.running() as live:
        await live.push({})
        stats = await stats_after(live, delivered=1)
        assert (stats["delivered"], stats["this_run"]["delivered"]) == (2, 1)
        passes = counts(await live.do("graph"))
    assert (passes["input"][0], passes["a"][0], passes["output"][0]) == (2, 2, 4)


async def test_each_turn_of_a_loop_and_each_replay_is_a_pass_but_a_retry_is_not(workspace):
    count = {"transform": "map", "with": {"data": {"n": "${data.n + 1}"}}}
    loop = {"back_to": "count", "until": "data.n == 3", "max": 2}
    retried = FAILING | {"on_error": {"retry": 2, "delay": "1ms"}}
    workspace.define(nodes={"count": count | {"loop": loop}, "stamp": retried})
    async with workspace.running() as live:
        await live.offer([{"n": 0}, {"n": 9}])
        await stats_after(live, dead_lettered=2)
        before = counts(await live.do("graph"))
        dead = [each for each in workspace.units() if each["error"]["node"] == "stamp"]
        await live.do("replay", ids=[dead[0]["id"]])
        await until(lambda: workspace.states() == ["dead_lettered"] * 2)
    assert (before["count"], before["stamp"]) == ((6, 5, 1, 0), (1, 0, 1, 0))
    assert counts(at_rest(workspace, "graph")) == before | {"stamp": (2, 0, 2, 0)}
    assert by_node(at_rest(workspace, "graph"), "retried") == {"stamp": 4}
    loops = by_node(at_rest(workspace, "graph"), "loop")
    assert loops == {"count": {"back_to": "count", "max": 2, "passed": 4}}


async def test_packets_are_counted_where_they_wait_and_where_they_died(workspace):
    waits = FAILING | {"from": "input", "on_error": {"retry": 1, "delay": "1h"}}
    dies = {"filter": "iso(data.other) != ''", "from": "input"}
    nodes = {"waits": waits, "dies": dies}
    workspace.define(nodes=nodes, output=to_file() | {"from": [*nodes]})
    async with workspace.running() as live:
        await live.offer([GOOD, {"other": 0}])
        await until(lambda: workspace.states().count("dead_lettered") == 2)
        await until(lambda: workspace.states().count("delivered") == 2)
        await live.do("pause")
        await live.push(GOOD)
        graph = await live.do("graph")
        assert by_node(graph, "waiting") == {"input": 1, "waits": 1}
        assert by_node(graph, "dead_lettered") == {"dies": 1}  # and not its packet at the fork
        assert graph["nodes"][1]["from"][0]["passed"] == 2

        await live.do("purge", all=True)
        assert by_node(await live.do("graph"), "dead_lettered") == {}


async def test_activity_lists_escalations_resolutions_and_versions_newest_first(workspace):
    environ = {"KEY": "hunter2-hunter2"}
    keys = {"secrets": {"key": "env:KEY"}, "agent": {"control": True}}
    workspace.define(nodes={"stamp": FAILING | {"on_error": {"then": "agent"}}}, **keys)
    async with workspace.running(environ=environ) as live:
        id = await live.push({"at": environ["KEY"]})
        await live.push(GOOD)
        await until(lambda: workspace.states() == ["escalated", "delivered"])
        await live.do("resolve", ids=[id], action="drop", reason=environ["KEY"])
        assert types(await live.do("activity")) == ["packet.resolved", "packet.escalated"]
    workspace.define(nodes={"stamp": FAILING}, **keys)
    await workspace.deliver(GOOD, environ=environ)

    activity = at_rest(workspace, "activity", environ)
    assert types(activity) == ["version.applied", "packet.resolved", "packet.escalated"]
    assert [event["packet_id"] for event in activity["events"]] == [None, id, id]
    assert environ["KEY"] not in str(activity)
    assert at_rest(workspace, "activity", environ, limit=2)["events"] == activity["events"][:2]


async def test_a_packet_that_still_waits_is_listed_even_if_a_crash_lost_the_meter(workspace):
    node = FAILING | {"on_error": {"then": "agent"}}
    await workspace.define(nodes={"stamp": node}, agent={"control": True}).deliver({})
    workspace.query("delete from facts where name = 'meter'", db=workspace.journal)
    assert types(at_rest(workspace, "activity")) == ["packet.escalated"]
