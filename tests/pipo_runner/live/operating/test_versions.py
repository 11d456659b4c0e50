import os
from pathlib import Path

import pytest
import trio

from pipo_runner.live.clocks import housekeeping
from tests.pipo_runner.live.operating.asking import (
    call,
    journaled,
    mapping,
    paths,
    push_each,
    refusal,
    refusing,
)
from tests.support.virtual import PUSH, Endpoint, running, to_http
from tests.support.workspace import http, to_file, until

IN_TOKEN_FILE = {"token": "file:token"}


def tagging(workspace, tag, **keys):
    return workspace.define(input=PUSH, nodes={"m": mapping({"tag": tag})}, **keys)


def with_function(workspace, tag):
    code = f"import os\ndef shape(data, meta): return {{'tag': {tag!r}, 'pid': os.getpid()}}"
    (workspace.folder / "f.py").write_text(code)
    return workspace.define(input=PUSH, fn="f.py", nodes={"shape": {"transform": "fn.shape"}})


def exists(pid):
    return Path(f"/proc/{pid}").exists()


def tags(workspace):
    return [row["tag"] for row in workspace.query("select tag from rows order by packet_id")]


async def apply(live, workspace, **args):
    return await live.do("apply", source=workspace.file.read_text(), **args)


async def start_and_push(workspace, **setting):
    async with running(workspace, **setting) as live:
        await live.push({})


async def history(live):
    versions = (await live.do("versions"))["versions"]
    return [(each["version"], each["reason"]) for each in versions]


async def test_an_apply_reaches_new_packets_and_not_those_on_their_way(workspace, autojump_clock):
    def define(tag):
        return workspace.define(input=PUSH, nodes={"a": call("a"), "m": mapping({"tag": tag})})

    async with running(define("old"), Endpoint(takes=10)) as live:
        await push_each(live, {})
        applied = await apply(live, define("new"), by="me", reason="better")
        await live.push({})
        assert await history(live) == [(2, "better"), (1, "first start")]
        assert (await apply(live, workspace))["changed"] is False
    expected = {"version": 2, "previous": 1, "changed": True, "pending_older": 1}
    assert applied.items() >= expected.items()
    assert tags(workspace) == ["old", "new"]
    assert [each.detail["author"] for each in journaled(workspace, "version.applied")] == ["me"]


async def test_an_inputs_rules_change_live_and_a_schema_is_pinned(workspace, autojump_clock):
    schema = workspace.folder / "s.json"
    schema.write_text('{"required": ["a"]}')
    async with running(
        workspace.define(input=PUSH | {"schema": "s.json"}, output=to_file())
    ) as live:
        schema.write_text('{"required": ["b"]}')
        await live.push({"a": 1})
        rules = {"schema": "s.json", "validate": ["data.b > 0"], "on_invalid": {"message": "low"}}
        await apply(live, workspace.define(input=PUSH | rules, output=to_file()))
        await refusal(live, "push", data={"a": 1})
        assert (await refusal(live, "push", data={"b": 0})).message == "low"
        rolled = await live.do("rollback", version="v1")
        await live.push({"a": 1})
    assert [(each["code"], each["file"]) for each in rolled["warnings"]] == [
        ("file_changed", "s.json")
    ]


async def test_a_faulty_or_foreign_file_changes_nothing(workspace, autojump_clock):
    async with running(tagging(workspace, "old")) as live:
        faulty = tagging(workspace, "${nonsense}").file.read_text()
        refused = await refusal(live, "apply", source=faulty)
        assert (refused.code, bool(refused.extra["diagnostics"])) == ("invalid_pipeline", True)
        foreign = tagging(workspace, "new", name="other").file.read_text()
        assert (await refusal(live, "apply", source=foreign)).code == "invalid_state"
        assert (await refusal(live, "rollback", version=7)).code == "not_found"
        assert await history(live) == [(1, "first start")]


async def test_each_change_that_needs_a_restart_is_refused_by_name(workspace):
    changes = [
        ("output.to", {"output": to_file()}),
        ("secrets", {"secrets": {"s": "env:S"}}),
        ("concurrency", {"concurrency": 2}),
        ("lifetime", {"lifetime": {"ttl": "1d"}}),
        ("delivered.stall", {"delivered": {"stall": {"after": "1h"}}}),
        ("input", {"inputs": {"a": http(), "b": PUSH}}),
        ("input", {"inputs": {"a": PUSH}}),
        ("input", {"inputs": {"a": http("text")}}),
        ("input", {"inputs": {"a": http(path="/other")}}),
    ]
    # A rollback is judged like an apply, and spares a compiler process for each.
    for _, keys in changes:
        await workspace.define(**{"inputs": {"a": http()}} | keys).deliver(environ={"S": "s"})
    async with workspace.define(inputs={"a": http()}).running(environ={"S": "s"}) as live:
        for version, (key, _) in enumerate(changes, 1):
            refused = await refusal(live, "rollback", version=version)
            assert (refused.code, key in refused.message) == ("invalid_state", True)
        assert (await live.do("hello"))["version"] == len(changes) + 1


async def test_a_renewed_secret_reaches_the_waiting_packets_of_every_version(
    workspace, autojump_clock
):
    def define(**keys):
        output = {"to": "http", "with": {"url": "http://destination.test/${secrets.token}"}}
        errors = {"retry": 1, "delay": "30s"}
        return workspace.define(
            input=PUSH, secrets=IN_TOKEN_FILE, errors=errors, output=output, **keys
        )

    (workspace.folder / "token").write_text("expired")
    endpoint = Endpoint(refusing("expired"))
    async with running(define(), endpoint) as live:
        await push_each(live, 1)
    async with running(define(description="newer"), endpoint) as live:
        await push_each(live, 2)
        await live.do("pause")
        await push_each(live, 3)
        (workspace.folder / "token").write_text("renewed")
        applied = await apply(live, workspace)
        await live.do("resume")
        await trio.sleep(31)
    assert (applied["changed"], applied["secrets_changed"]) == (False, True)
    assert paths(endpoint) == ["expired"] * 2 + ["renewed"] * 3


async def test_a_renewed_secret_guards_the_input_and_an_empty_one_is_refused(workspace):
    async def statuses():
        tokens = ("first", "second", "")
        return [(await live.post({}, headers={"X-T": token})).status_code for token in tokens]

    token = workspace.folder / "token"
    token.write_text("first")
    auth = {"header": "X-T", "equals": "${secrets.token}"}
    async with workspace.define(secrets=IN_TOKEN_FILE, input=http(auth=auth)).running() as live:
        assert await statuses() == [202, 401, 401]
        token.write_text("second")
        await apply(live, workspace)
        assert await statuses() == [401, 202, 401]
        token.write_text("")
        await refusal(live, "apply", source=workspace.file.read_text())
        assert await statuses() == [401, 202, 401]


async def test_a_rollback_outlasts_restarts_until_the_file_changes(workspace, autojump_clock):
    await start_and_push(tagging(workspace, "good"))
    async with running(tagging(workspace, "bad")) as live:
        assert "warnings" not in await live.do("rollback", version=1)
        await live.push({})
    for _ in range(2):
        await start_and_push(workspace)
    async with running(tagging(workspace, "fixed")) as live:
        await live.push({})
        assert await history(live) == [
            (4, "file changed"),
            (3, "rollback to v1"),
            (2, "file changed"),
            (1, "first start"),
        ]
    assert tags(workspace) == ["good"] * 4 + ["fixed"]


async def test_a_live_change_outlasts_a_restart_and_saving_it_adds_no_version(
    workspace, autojump_clock
):
    async with running(tagging(workspace, "saved")) as live:
        await apply(live, tagging(workspace, "live"))
    await start_and_push(tagging(workspace, "saved"))
    await start_and_push(tagging(workspace, "live"))
    assert (tags(workspace), [u["version"] for u in workspace.units()]) == (["live"] * 2, [2, 2])


async def test_each_version_runs_its_own_code_until_nothing_needs_it(workspace, monkeypatch):
    monkeypatch.setattr(housekeeping, "_EVERY_S", 0.02)
    async with with_function(workspace, "old").running(environ=os.environ) as live:
        await live.do("pause")
        await live.push({})
        await apply(live, with_function(workspace, "new"))
        await live.push({})
        await live.do("resume")
        await until(lambda: workspace.states() == ["delivered"] * 2)
        old, new = workspace.query("select pid from rows order by packet_id")
        await until(lambda: not exists(old["pid"]))
        assert exists(new["pid"])

        rolled = await live.do("rollback", version=1)
        await live.push({})
    assert tags(workspace) == ["old", "new", "old"]
    assert [(each["code"], each["file"]) for each in rolled["warnings"]] == [
        ("file_changed", "f.py")
    ]


@pytest.mark.parametrize(("current", "tag"), [(False, "old"), (True, "new")])
async def test_resume_moves_packets_only_when_told(workspace, autojump_clock, current, tag):
    async with running(tagging(workspace, "old")) as live:
        await live.do("pause")
        await live.offer([{}] * 3)
    async with running(tagging(workspace, "new")) as live:
        resumed = await live.do("resume", current=current)
    assert (tags(workspace), resumed["on_older_versions"]) == ([tag] * 3, 0 if current else 3)


@pytest.mark.parametrize("then", ["pause", "halt", "block"])
@pytest.mark.parametrize(("step", "path"), [("a", "new"), ("renamed", "old")])
async def test_a_start_with_current_moves_the_packets_whose_step_is_still_there(
    workspace, autojump_clock, then, step, path
):
    nodes = {"a": call("old", on_error={"then": then})}
    workspace.define(input=PUSH, nodes=nodes, output=to_http())
    async with running(workspace, Endpoint(refusing("old"))) as live:
        await push_each(live, {})
    workspace.define(input=PUSH, nodes={step: call("new")}, output=to_http())
    async with running(workspace, endpoint := Endpoint(), current=True) as live:
        await live.do("resume")
    assert (paths(endpoint), workspace.states()) == ([path, ""], ["delivered"])
