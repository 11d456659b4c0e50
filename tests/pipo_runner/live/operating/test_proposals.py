import json
import threading
from contextlib import closing

import pytest
import trio

from pipo_runner.history import answer_offline
from pipo_runner.home import Home
from pipo_runner.journal.opening import connect
from pipo_runner.journal.statements import save_proposal
from pipo_runner.journal.store import Journal
from pipo_runner.live.operating import proposal_book, proposing
from tests.pipo_runner.live.operating.asking import (
    call,
    journaled,
    mapping,
    push_each,
    refusal,
)
from tests.support.virtual import PUSH, running
from tests.support.workspace import until

POLICY = {"control": True, "edit": ["nodes", "input.validate"]}
VERIFYING = POLICY | {"verify": "last 5"}


def text(workspace, tag, *, before=None, **keys):
    """Leaves the file as it was, if there is one."""
    kept = workspace.file.read_text() if workspace.file.exists() else None
    nodes = (before or {}) | {"m": mapping({"tag": tag})}
    workspace.define(**{"input": PUSH, "agent": POLICY, "nodes": nodes} | keys)
    source = workspace.file.read_text()
    workspace.file.write_text(kept or source)
    return source


async def propose(live, source, base=1, **args):
    asked = {"reason": "better", "author": "bot", "author_kind": "agent"} | args
    return await live.do("propose", source=source, base_version=base, **asked)


def offline(workspace, op, **args):
    return answer_offline(Home.at(str(workspace.home)), "test", op, args, {})


def tags(workspace):
    return [row["tag"] for row in workspace.query("select tag from rows order by packet_id")]


def journal_text(workspace, *tables):
    with closing(connect(str(workspace.journal), "ro")) as db:
        return str([db.execute(f"select * from {table}").fetchall() for table in tables])


async def test_a_verified_proposal_applies_and_outlasts_a_restart(workspace, autojump_clock):
    text(workspace, "old", agent=VERIFYING)
    async with running(workspace) as live:
        await push_each(live, {})
        made = await propose(live, text(workspace, "new", agent=VERIFYING))
        await live.push({})
    async with running(workspace) as live:
        await live.push({})
    assert tags(workspace) == ["old", "new", "new"]
    assert (made["state"], made["applied_version"], made["held_for_approval"]) == (
        "applied",
        2,
        False,
    )
    assert (made["verification"]["passed"], made["changed_paths"]) == (1, ["nodes.m.with.data.tag"])
    assert offline(workspace, "proposal", id=made["id"]) == made
    newest = offline(workspace, "versions")["versions"][0]
    assert [newest[key] for key in ("author", "author_kind", "proposal", "reason")] == [
        *("bot", "agent", made["id"], "better")
    ]
    for type in ("proposal.validated", "proposal.verified", "proposal.applied", "version.applied"):
        assert [each.detail["proposal"] for each in journaled(workspace, type)] == [made["id"]]
    assert offline(workspace, "policy")["agent"] == VERIFYING | {
        "actions": [],
        "redact": [],
        "on_stall": None,
    }


async def test_a_divergence_rejects_and_its_words_expire_with_the_packet(workspace, autojump_clock):
    keys = {"agent": VERIFYING, "retention": {"data": "1h"}}
    text(workspace, "old", **keys)
    async with running(workspace) as live:
        await push_each(live, {"at": "junk"})
        made = await propose(live, text(workspace, "${iso(data.at)}", **keys))
        assert (made["state"], made["verification"]["diverged"]) == ("rejected", 1)
        assert await live.do("proposal", id=made["id"]) == made
        said = made["verification"]["packets"][0]["reasons"][0]["message"][-20:]
        assert said in journal_text(workspace, "dry_run_messages")
        await trio.sleep(3 * 3600)
        later = await live.do("proposal", id=made["id"])
    (reason,) = later["verification"]["packets"][0]["reasons"]
    assert (reason["code"], reason["message"]) == ("node.failed", "[cleared]")
    assert said not in journal_text(workspace, "proposals", "dry_run_messages", "steps")


async def test_a_held_proposal_applies_as_it_was_shown(workspace, autojump_clock):
    schema = workspace.folder / "s.json"
    schema.write_text('{"required": ["n"]}')
    keys = {"input": PUSH | {"schema": "s.json"}}
    text(workspace, "old", **keys)
    async with running(workspace) as live:
        held = await propose(live, text(workspace, "new", before={"c": call("a")}, **keys))
        assert held["held_for_approval"]
        assert held["id"] in held["hint"]
        assert "nodes.c now calls out: http://destination.test" in held["held_because"]
        for op, why in (("apply_proposal", {}), ("reject_proposal", {"reason": "mine"})):
            refused = await refusal(live, op, id=held["id"], by_kind="agent", **why)
            assert refused.code == "forbidden"
        await push_each(live, {"n": 1})
    async with running(workspace) as live:
        schema.write_text('{"required": ["other"]}')
        workspace.file.unlink()
        applied = await live.do("apply_proposal", id=held["id"], by="me")
        assert (applied["version"], applied["proposal"]) == (2, held["id"])
        await push_each(live, {"n": 1})
        assert (await refusal(live, "apply_proposal", id=held["id"])).code == "invalid_state"
        assert (await refusal(live, "apply_proposal", id="pr_none")).code == "not_found"
    assert tags(workspace) == ["old", "new"]
    assert offline(workspace, "proposals", state="applied")["proposals"][0]["decided_by"] == "me"


async def test_a_change_that_could_reveal_is_dry_run_only_for_a_human(workspace, autojump_clock):
    keys = {"agent": VERIFYING | {"redact": ["email"]}}
    text(workspace, "old", **keys)
    async with running(workspace) as live:
        await push_each(live, {"email": "a@b.test"})
        held = await propose(live, text(workspace, "${iso(upper(data.email))}", **keys))
        assert (held["state"], held["verification"]) == ("validated", None)
        decided = await live.do("apply_proposal", id=held["id"])
        assert (decided["state"], decided["verification"]["diverged"]) == ("rejected", 1)


async def test_python_does_not_run_before_it_is_applied(workspace, autojump_clock):
    ran = workspace.folder / "ran"
    (workspace.folder / "f.py").write_text(f"open({str(ran)!r}, 'w')\ndef f(data, meta): pass")
    keys = {"agent": VERIFYING | {"edit": ["*"]}}
    text(workspace, "old", **keys)
    async with running(workspace) as live:
        await push_each(live, {})
        source = text(workspace, "old", before={"f": {"tap": "fn.f"}}, fn="f.py", **keys)
        assert (await propose(live, source))["state"] != "applied"
    assert not ran.exists()


async def test_open_proposals_are_bounded_and_end_with_their_base(
    workspace, autojump_clock, monkeypatch
):
    monkeypatch.setattr(proposal_book, "_MOST_OPEN", 1)
    text(workspace, "old")
    async with running(workspace) as live:
        first = await propose(live, text(workspace, "a"), hold_because="an agent wrote it")
        assert first["held_because"] == ["an agent wrote it"]
        with pytest.raises(Exception, match="too many proposals"):
            await propose(live, text(workspace, "b"), apply=False)
        second = await propose(live, text(workspace, "b"), apply=False, author_kind="human")
        await live.do("apply", source=text(workspace, "c"))
        assert not (await live.do("proposal", id=first["id"]))["held_for_approval"]
        late = await live.do("apply_proposal", id=first["id"])
        assert (late["state"], late["problems"][0]["code"]) == ("rejected", "stale_base")
        back = await propose(live, None, base=2, version=1)
        assert back["applied_version"] == 3
        await live.push({})
    assert tags(workspace) == ["old"]
    rejections = journaled(workspace, "proposal.rejected")
    assert [each.detail["proposal"] for each in rejections] == [first["id"], second["id"]]


def test_the_oldest_decided_proposals_go_and_never_an_open_one(tmp_path):
    def saved(number, state, size=0):
        summary = {"id": f"pr_{number}", "state": state, "base_version": 1, "decided_at": number}
        return save_proposal(summary, json.dumps({"source": "x" * size}), None, {})

    with Journal(str(tmp_path / "journal.db")) as journal:
        journal.commit([], saved(0, "validated"))
        journal.commit([], [each for n in range(1, 203) for each in saved(n, "rejected")])
        assert [n for n in range(4) if journal.proposal(f"pr_{n}")] == [0, 3]
        journal.commit([], [each for n in (300, 301) for each in saved(n, "applied", 17 << 20)])
        assert [n for n in (0, 202, 300, 301) if journal.proposal(f"pr_{n}")] == [0, 301]


async def test_a_failed_commit_leaves_neither_version_nor_applied_state(workspace, autojump_clock):
    text(workspace, "old")
    failing = """create trigger failing before update on proposals when new.state = 'applied'
        begin select abs(-9223372036854775808); end"""
    async with running(workspace) as live:
        workspace.query(failing, db=workspace.journal)
        made = await propose(live, text(workspace, "new"))
        assert (made["state"], made["apply_error"]["code"]) == ("validated", "unavailable")
        assert (await live.do("versions"))["latest"] == 1
        workspace.query("drop trigger failing", db=workspace.journal)
        assert (await live.do("apply_proposal", id=made["id"]))["version"] == 2


async def test_secrets_are_neither_stored_nor_shown(workspace, autojump_clock):
    secret, keys = "correct-horse-battery", {"secrets": {"token": "env:TOKEN"}}
    text(workspace, "old", description=secret, **keys)
    async with running(workspace, environ={"TOKEN": secret}) as live:
        source = text(workspace, secret, description=secret, **keys)
        held = await propose(live, source, reason=secret, author=secret, apply=False)
        as_shown = await propose(live, held["source"])
        assert "unsupported" in [each["code"] for each in as_shown["problems"]]
        assert secret not in json.dumps([held, await live.do("proposals")])
        assert secret not in journal_text(workspace, "proposals", "steps")
        await live.do("apply_proposal", id=held["id"])
        await live.push({})
    assert tags(workspace) == [secret]


async def test_packets_and_operators_go_on_while_proposals_take_turns(workspace, monkeypatch):
    examine, go_on, begun = proposing.examine_in_child, threading.Event(), []

    def slowly(*arguments):
        begun.append(arguments)
        go_on.wait(20)
        return examine(*arguments)

    async def make(tag):
        made.append(await propose(live, text(workspace, tag)))

    monkeypatch.setattr(proposing, "examine_in_child", slowly)
    text(workspace, "old")
    made = []
    async with workspace.running() as live, trio.open_nursery() as nursery:
        nursery.start_soon(make, "a")
        nursery.start_soon(make, "b")
        await until(lambda: begun)
        await live.push({})
        await until(lambda: workspace.states() == ["delivered"])
        await live.do("apply", source=text(workspace, "c"))
        assert len(begun) == 1
        go_on.set()
    assert [each["problems"][0]["code"] for each in made] == ["stale_base"] * 2


async def test_payloads_are_given_whole_or_not_at_all(workspace, autojump_clock):
    nodes = {"a": mapping({"a": 1}), "b": mapping({"b": 2}, **{"from": "input"})}
    output = {"to": "stdout", "from": ["a", "b"]}
    workspace.define(input=PUSH, nodes=nodes, output=output, retention={"data": "1h"})
    async with running(workspace) as live:
        (old,) = await push_each(live, {"n": 0})
        await trio.sleep(3 * 3600)
        (new,) = await push_each(live, {"n": 1})
    found = offline(workspace, "payloads", ids=[old, new, new[:-1], "none"])["packets"]
    assert [id for id, each in found.items() if each is not None] == [new]
    assert all(each in found[new] for each in ({"n": 1}, {"a": 1}, {"b": 2}))
