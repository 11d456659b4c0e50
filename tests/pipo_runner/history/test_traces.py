"""Traces and versions of what a real runner wrote."""

from contextlib import closing

import pytest

from pipo_lang.errors import PipoError
from pipo_runner.history import History
from pipo_runner.operations.arguments import Diff, Nothing, Packet, Version
from tests.support.workspace import to_file, until

FAILING = {"transform": "map", "with": {"data": {"at": "${iso(data.missing)}"}}}


def ask(workspace, op, args):
    with closing(History(str(workspace.journal), mask=str)) as history:
        return getattr(history, op)(args)


def trace_of(workspace, id):
    return ask(workspace, "packet", Packet(packet_id=id))


async def test_a_trace_shows_what_each_step_changed(workspace):
    nodes = {
        "say": {"tap": "log", "with": {"message": "got ${data.name}"}},
        "shape": {"transform": "map", "with": {"data": {"name": "${data.name}", "n": 2, "m": 3}}},
    }
    (id,) = await workspace.define(nodes=nodes).deliver({"name": "Ada", "n": 1, "big": 2**60})
    trace = trace_of(workspace, id)

    accepted, say, shape, written, delivered = trace["steps"]
    assert accepted["data"] == {"name": "Ada", "n": 1, "big": 2**60}
    assert (say["changed"], say["notes"][0]["detail"]["message"]) == (False, "got Ada")
    assert (shape["changed_paths"], shape["removed_paths"]) == (["data.n", "data.m"], ["data.big"])
    assert (written["node"], delivered["state"], trace["pending"]) == ("$output", "delivered", None)
    assert trace["packet"]["data"] == shape["data"] == {"name": "Ada", "n": 2, "m": 3}
    assert trace["packet"]["result"]["rowid"] == 1


async def test_a_trace_follows_copies_retries_letters_and_a_purge(workspace):
    nodes = {
        "good": {"from": "input", "transform": "map", "with": {"data": {"n": 1}}},
        "bad": {**FAILING, "from": "input", "on_error": {"retry": 2, "delay": "1ms"}},
    }
    output = {**to_file("out.jsonl"), "from": ["good", "bad"]}
    workspace.define(nodes=nodes, output=output, dead_letter=to_file("dead.jsonl"))
    async with workspace.running() as live:
        id = await live.accept({})
        await until(lambda: workspace.states() == ["dead_lettered", "delivered"] * 2)
        trace = trace_of(workspace, id)
        assert trace_of(workspace, f"{id}:bad") == trace["copies"][0]
        await live.do("purge", ids=[id])

    bad, good = trace["copies"]
    assert (trace["packet"]["copies"], good["packet"]["state"]) == (2, "delivered")
    assert (bad["packet"]["root"], bad["packet"]["branch"]) == (id, "bad")
    last = bad["steps"][-1]
    assert (last["attempts"], len(last["retries"]), last["error"]["node"]) == (3, 2, "bad")
    assert [letter["packet"]["state"] for letter in bad["letters"]] == ["delivered"]
    purged = trace_of(workspace, id)
    assert (purged["packet"], purged["purged"]["detail"]["by"]) == (None, "control")
    for unknown in (f"{id}:bad", id[:10], "'"):
        with pytest.raises(PipoError, match="there is no packet"):
            trace_of(workspace, unknown)


async def test_a_waiting_packet_shows_where_it_is(workspace):
    workspace.define(nodes={"bad": {**FAILING, "on_error": {"retry": 5, "delay": "1m"}}})
    (id,) = await workspace.deliver({})
    pending = trace_of(workspace, id)["pending"]
    assert (pending["node"], pending["retries"][0]["wait_ms"]) == ("bad", 60_000)


async def test_versions_and_their_differences(workspace):
    for description in ("one", "two"):
        workspace.define(description=description)
        workspace.file.write_text(workspace.file.read_text().replace(", ", ",\n "))
        await workspace.deliver()

    listed = ask(workspace, "versions", Nothing())
    assert [each["reason"] for each in listed["versions"]] == ["file changed", "first start"]
    assert (listed["latest"], listed["current"], listed["versions"][0]["files"]) == (2, None, {})
    diff = ask(workspace, "diff", Diff(from_=1, to=2))
    assert (diff["added"], diff["removed"], diff["identical"]) == (1, 1, False)
    assert diff["diff"].startswith("--- test v1\n+++ test v2\n@@")
    second = ask(workspace, "version", Version(version=2))
    assert (second["definition"], second["diff"]) == (
        workspace.file.read_text() + "\n",
        diff["diff"],
    )
    assert ask(workspace, "version", Version(version=1))["diff"] is None
    assert ask(workspace, "diff", Diff(from_=2, to=2))["identical"]
    with pytest.raises(PipoError, match="no version 3"):
        ask(workspace, "version", Version(version=3))
