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

NESTED = {
    "nodes": {"a": call("a"), "b": call("b", "input"), "c": call("c", "a")},
    "output": to_sqlite() | {"from": ["a", "b", "c"]},
}


async def test_a_replay_begins_at_the_failed_step_with_fresh_attempts(workspace, autojump_clock):
    nodes = {"a": call("a"), "m": mapping("${data + 1}"), "b": call("b", on_error={"retry": 1})}
    workspace.define(input=PUSH, nodes=nodes, output=to_http())
    async with running(workspace, endpoint := Endpoint(refusing("b"))) as live:
        id = await live.push(1)
        await trio.sleep(5)
        replayed = await live.do("replay", ids=[id])
        await trio.sleep(5)
        endpoint.answer = refusing()
        await live.do("replay", ids=[id])
        await settle()
        assert await counts(live, "accepted", "delivered", "dead_lettered") == (1, 1, 0)
    assert replayed["packets"] == [{"packet_id": id, "units": [{"id": id, "node": "b"}]}]
    assert (paths(endpoint), endpoint.data) == (["a", *"bbbbb", ""], [1] + [2] * 6)
    assert workspace.units()[0]["error"] is None
    assert journaled(workspace, "dlq.replayed")[0].detail["code"] == "node.failed"


async def test_a_replay_after_loop_max_has_all_its_passes_again(workspace, autojump_clock):
    loop = {"back_to": "a", "until": "false", "max": 2}
    workspace.define(input=PUSH, nodes={"a": call("a", loop=loop)})
    async with running(workspace, endpoint := Endpoint()) as live:
        await live.do("replay", ids=await push_each(live, {}))
    assert len(endpoint.seen) == 6


async def test_a_replay_after_a_failed_check_writes_and_checks_again(workspace, autojump_clock):
    found = {"check": "record_exists", "with": {"where": {"n": 1}}, "within": "1s"}
    workspace.define(input=PUSH, delivered=found)
    workspace.query("create table rows (packet_id primary key, n)")
    workspace.query("create trigger lose after insert on rows begin delete from rows; end")
    async with running(workspace) as live:
        id = await live.push({"n": 1})
        await trio.sleep(2)
        workspace.query("drop trigger lose")
        await live.do("replay", ids=[id])
    assert (workspace.query(), workspace.states()) == ([{"packet_id": id, "n": 1}], ["delivered"])


@pytest.mark.parametrize("format", ["jsonl", "text"])
@pytest.mark.parametrize("batch", [{}, {"batch": {"size": 2}}], ids=["alone", "batched"])
async def test_replays_after_failed_checks_append_nothing_twice(
    workspace, autojump_clock, format, batch
):
    unanswered = {"check": "external", "within": "1s"}
    workspace.define(input=PUSH, output=to_file(format=format) | batch, delivered=unanswered)
    async with running(workspace) as live:
        await live.push("once")
    for _ in range(2):
        async with running(workspace) as live:
            assert (await live.do("replay", all=True))["replayed"] == 1
    assert workspace.text().count("once") == 1


async def test_only_dead_copies_are_replayed_and_that_is_committed_first(workspace, autojump_clock):
    workspace.define(input=PUSH, **NESTED)
    async with ending_by("crash", workspace, Endpoint(refusing("c"))) as live:
        (id,) = await push_each(live, {})
        await live.do("pause")
        replayed = await live.do("replay", ids=[id])
    assert replayed["packets"][0]["units"] == [{"id": f"{id}:a/c", "node": "c"}]
    assert [by_branch(workspace)[name] for name in ("", "a", "b")] == ["branched"] * 2 + [
        "delivered"
    ]
    async with running(workspace, endpoint := Endpoint()) as live:
        await live.do("resume")
    assert (paths(endpoint), workspace.states()) == (["c"], ["delivered"] * 5)


@pytest.mark.parametrize("op", ["replay", "purge"])
async def test_one_wrong_id_refuses_them_all(workspace, autojump_clock, op):
    workspace.define(input=PUSH, **NESTED)
    async with running(workspace, Endpoint(lambda seen: seen.data["s"])) as live:
        dead, good = await push_each(live, {"s": 400}, {"s": 200})
        before = workspace.units()
        wrong = ["unknown", good, f"{dead}:b"]
        codes = [(await refusal(live, op, ids=[dead, id])).code for id in wrong]
    assert codes == ["not_found", "invalid_state", "invalid_state"]
    assert workspace.units() == before


async def test_two_replays_at_once_run_a_packet_once(workspace, autojump_clock):
    workspace.define(input=PUSH, output=to_http())
    async with running(workspace, endpoint := Endpoint(refusing(""), takes=1)) as live:
        await live.push({})
        await trio.sleep(2)
        async with trio.open_nursery() as operators:
            for _ in range(2):
                operators.start_soon(lambda: live.do("replay", all=True))
    assert len(endpoint.seen) == 2


@pytest.mark.parametrize(("op", "counted"), [("replay", "replayed"), ("purge", "purged")])
async def test_all_takes_a_snapshot_and_tells_its_progress(workspace, autojump_clock, op, counted):
    workspace.define(input=PUSH, nodes={"fails": mapping("${iso(data)}")})
    progress = []
    async with running(workspace) as live:
        await live.offer(["junk"] * 450)
        await settle()
        done = await perform(live.runner.handlers, op, {"all": True}, lambda *p: progress.append(p))
    assert (done[counted], len(done["packets"])) == (450, 100)
    assert [each for each in progress if each[0]] == [(200, 450), (400, 450), (450, 450)]
    assert workspace.states() == (["dead_lettered"] * 450 if op == "replay" else [])


@pytest.mark.parametrize(("current", "path", "version"), [(False, "old", 1), (True, "new", 2)])
async def test_a_replay_keeps_its_version_unless_told(
    workspace, autojump_clock, current, path, version
):
    output = to_sqlite() | {"from": ["input", "a"]}
    workspace.define(input=PUSH, nodes={"a": call("old")}, output=output)
    async with running(workspace, Endpoint(refusing("old"))) as live:
        await live.push({})
    workspace.define(input=PUSH, nodes={"a": call("new")}, output=output)
    async with running(workspace, endpoint := Endpoint()) as live:
        replayed = await live.do("replay", all=True, current=current)
    assert (paths(endpoint), replayed["on_older_versions"]) == ([path], 0 if current else 1)
    assert by_branch(workspace, "version") == {"": version, "a": version, "output": 1}
    assert workspace.states() == ["delivered"] * 3


async def test_current_leaves_a_packet_whose_step_is_gone(workspace, autojump_clock):
    workspace.define(input=PUSH, nodes={"a": call("a")})
    async with running(workspace, Endpoint(refusing("a"))) as live:
        id = await live.push({})
    async with running(workspace.define(input=PUSH)) as live:
        assert (await refusal(live, "replay", ids=[id], current=True)).code == "invalid_state"
        replayed = await live.do("replay", all=True, current=True)
    assert (replayed["replayed"], [each["packet_id"] for each in replayed["skipped"]]) == (0, [id])
    assert workspace.states() == ["dead_lettered"]


async def test_a_purge_leaves_one_event_and_nothing_of_the_data(workspace, autojump_clock):
    workspace.define(input=PUSH, errors={"message": "no luck for ${data.name}"}, **NESTED)
    async with running(workspace, Endpoint(refusing("c"))) as live:
        (id,) = await push_each(live, {"name": "Winifred"})
        assert "Winifred" in str(await live.do("dlq"))
        assert await live.do("purge", ids=[id], by="me") == {"purged": 1, "packets": [id]}
        trace = await live.do("packet", packet_id=id)
        assert (await live.do("dlq"))["total"] == 0
        assert await counts(live, "accepted", "pending") == (1, 0)
        assert (await refusal(live, "replay", ids=[id])).code == "not_found"
    (purged,) = journaled(workspace, "dlq.purged")
    assert (trace["packet"], trace["purged"]["detail"]) == (None, purged.detail)
    assert (purged.detail["by"], purged.detail["error"]["code"]) == ("me", "branch.dead_lettered")
    assert workspace.units() == journaled(workspace, "packet.branched") == []
    for table in ("steps", "purges", "facts"):
        assert "Winifred" not in str(
            workspace.query(f"select * from {table}", db=workspace.journal)
        )
