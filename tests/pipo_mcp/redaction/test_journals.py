"""Redaction of what a real runner answers."""

import json

from pipo_mcp.redaction.redacting import REDACTED, redacted
from tests.support.broker import FROM_BROKER, Broker
from tests.support.workspace import until

MODULE = """
export function refuse(data) {
  throw new Error(`no ${data.kept} or ${encodeURIComponent(data.email)}`)
}
"""


async def test_values_of_every_step_and_copy_stay_out_of_every_read(workspace):
    (workspace.folder / "steps.js").write_text(MODULE)
    renamed = {"kept": "${data.email}", "email": "second ${data.n}@b.io"}
    workspace.define(
        fn="./steps.js",
        input={"via": "push"},
        nodes={
            "say": {"tap": "log", "with": {"message": "saw ${json(data)}"}},
            "rename": {"from": "input", "transform": "map", "with": {"data": renamed}},
            "refuse": {"transform": "fn.refuse"},
        },
        output={"from": ["say", "refuse"], "to": "stdout"},
    )
    async with workspace.running() as live:

        async def packet_data(ids):
            return (await live.do("payloads", ids=ids))["packets"]

        id = await live.push({"email": 'first"@a.io', "n": 7})
        await until(lambda: workspace.states()[0] == "dead_lettered")
        for op, args in [("dlq", {}), ("events", {}), ("packet", {"packet_id": id})]:
            result = await live.do(op, **args)
            assert "a.io" in json.dumps(result)
            shown = json.dumps(await redacted(result, paths=["email"], packet_data=packet_data))
            assert f"no {REDACTED} or {REDACTED}" in shown
            assert not [part for part in ("first", "a.io", "second", "b.io") if part in shown]


async def test_the_error_of_a_brokers_record_is_redacted_too(workspace, monkeypatch):
    Broker().plug_in(monkeypatch).add({"kept": "ada@a.io", "email": "ada@a.io"})
    (workspace.folder / "steps.js").write_text(MODULE)
    workspace.define(
        fn="./steps.js", input=FROM_BROKER, nodes={"refuse": {"transform": "fn.refuse"}}
    )
    async with workspace.running() as live:

        async def packet_data(ids):
            return (await live.do("payloads", ids=ids))["packets"]

        await until(lambda: workspace.states() == ["blocked"])
        result = await live.do("packets")
        shown = json.dumps(await redacted(result, paths=["email"], packet_data=packet_data))
    assert f"no {REDACTED} or {REDACTED}" in shown
    assert "a.io" not in shown
