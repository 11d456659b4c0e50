import pytest
import trio

from tests.pipo_runner.live.operating.asking import (
    AGENT,
    by_branch,
    call,
    counts,
    ending_by,
    journaled,
    paths,
    push_each,
    refusal,
    refusing,
    settle,
)
from tests.support.virtual import PUSH, Endpoint, running, to_http
from tests.support.workspace import to_sqlite


def define(workspace, then="agent", path="a", **keys):
    nodes = {"a": call(path, on_error={"then": then})}
    return workspace.define(input=PUSH, agent=AGENT, **{"nodes": nodes} | keys)


@pytest.mark.parametrize("then", ["agent", "block"])
@pytest.mark.parametrize(
    ("action", "state"),
    [("retry", "delivered"), ("dead_letter", "dead_lettered"), ("drop", "filtered")],
)
async def test_each_action_frees_a_waiting_packet(workspace, autojump_clock, then, action, state):
    define(workspace, then, buffer={"max": 1})
    async with running(workspace, endpoint := Endpoint(refusing("a"))) as live:
        ids = await push_each(live, {})
        assert (await refusal(live, "push", data={})).code == "unavailable"
        endpoint.answer = refusing()
        await live.do("resolve", ids=ids, action=action, by="me", reason="looked")
        await settle()
        assert await counts(live, "pending", "escalated", "blocked", state) == (0, 0, 0, 1)
        await live.push({})
    told = {"action": action, "by": "me", "by_kind": "human", "reason": "looked"}
    assert journaled(workspace, "packet.resolved")[0].detail.items() >= told.items()


@pytest.mark.parametrize(
    "keys",
    [
        {"on_error": {"retry": 2, "then": "agent"}},
        {
            "on_error": {"then": "continue"},
            "loop": {"back_to": "a", "until": "false", "max": 2, "then": "agent"},
        },
    ],
    ids=["attempts", "passes"],
)
async def test_a_retry_after_a_crash_has_the_whole_allowance_again(workspace, autojump_clock, keys):
    define(workspace, nodes={"a": call("a", **keys)})
    endpoint = Endpoint(refusing("a") if "loop" not in keys else refusing())
    async with ending_by("crash", workspace, endpoint) as live:
        id = await live.push({})
        await trio.sleep(5)
    async with running(workspace, endpoint) as live:
        await trio.sleep(5)
        assert len(endpoint.seen) == 3
        await live.do("resolve", packet_id=id, action="retry")
    assert (len(endpoint.seen), workspace.states()) == (6, ["escalated"])


async def test_copies_are_resolved_one_by_one_and_counted_as_one(workspace, autojump_clock):
    nodes = {name: call(name, "input", on_error={"then": "agent"}) for name in "ab"}
    define(workspace, nodes=nodes, output=to_sqlite() | {"from": ["a", "b"]})
    async with running(workspace, Endpoint(refusing("a", "b"))) as live:
        (id,) = await push_each(live, {})
        assert await counts(live, "pending", "escalated") == (1, 1)
        assert (await refusal(live, "resolve", ids=[id], action="drop")).code == "invalid_state"
        await live.do("resolve", ids=[f"{id}:a"], action="drop")
        assert by_branch(workspace) == {"": "branched", "a": "filtered", "b": "escalated"}
        await live.do("resolve", ids=[f"{id}:b"], action="dead_letter")
    assert by_branch(workspace)[""] == "dead_lettered"


async def test_one_wrong_id_refuses_them_all(workspace, autojump_clock):
    define(workspace, output=to_http(on_error={"then": "agent"}))
    endpoint = Endpoint(lambda seen: 400 if seen.path == seen.data["at"] else 200)
    async with running(workspace, endpoint) as live:
        at_node, *others = await push_each(live, {"at": "/a"}, {"at": "/"}, {"at": None})
        codes = [
            (await refusal(live, "resolve", ids=[at_node, other], action="drop")).code
            for other in (*others, "unknown")
        ]
    assert codes == ["invalid_state", "invalid_state", "not_found"]
    assert workspace.states() == ["escalated", "escalated", "delivered"]


async def test_an_agent_may_resolve_only_where_it_has_control(workspace, autojump_clock):
    workspace.define(input=PUSH, output=to_http(on_error={"then": "block"}))
    async with running(workspace, Endpoint(refusing(""))) as live:
        ids = await push_each(live, {})
        await refusal(live, "resolve", ids=ids, action="dead_letter", by_kind="agent")
    workspace.define(
        input=PUSH, agent=AGENT | {"actions": []}, output=to_http(on_error={"then": "agent"})
    )
    async with running(workspace, Endpoint(refusing(""))) as live:
        ids = await push_each(live, {})
        await live.do("resolve", ids=ids, action="dead_letter", by_kind="agent")
    assert workspace.states() == ["blocked", "dead_lettered"]


@pytest.mark.parametrize(("current", "path"), [(False, "old"), (True, "new")])
async def test_a_retry_keeps_its_version_unless_told(workspace, autojump_clock, current, path):
    async with running(define(workspace, path="old"), Endpoint(refusing("old"))) as live:
        id = await live.push({})
    async with running(define(workspace, path="new"), endpoint := Endpoint()) as live:
        await live.do("resolve", ids=[id], action="retry", current=current)
    assert (paths(endpoint), workspace.states()) == ([path], ["delivered"])
