"""An error says what the agent can do next, and what an agent does is recorded as its own."""

import ast
import json
import re
from pathlib import Path

import pytest

import pipo_runner
from pipo_mcp.tools.advice import for_an_agent
from tests.support.engine import Site
from tests.support.mcp import serving
from tests.support.paid_agent import with_paid_agent
from tests.support.process import wait_for
from tests.support.workspace import to_file

ACTIONS = ["pause", "resume", "replay", "push", "ack", "rerun", "start", "stop"]
POLICY = {"control": True, "actions": ACTIONS, "edit": ["description"]}
USUAL = {"input": {"via": "push"}, "output": to_file(), "agent": POLICY}
FOR_A_TERMINAL = re.compile(r"`pipo |(?<![\w'\"`-])--[a-z]")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("errors"))


@pytest.fixture(scope="module")
def agent(site):
    names = ["test", "asleep", "costly", "changing", "mine", "waiting"]
    with serving(site, {"bot": {"scope": "author", "pipelines": names}}) as callers:
        for name in ("test", "asleep"):
            site.ask("start_file", file=site.write(name, **USUAL))
        site.ask("stop", name="asleep")
        yield callers["bot"]


def as_owner(site, name, op, **args):
    return site.ask("ask", name=name, op=op, args=args)["result"]


def test_no_text_of_the_runner_or_the_engine_reaches_an_agent_as_a_command():
    source = Path(pipo_runner.__file__).parent.parent
    hints = [
        ast.unparse(node.value)
        for package in ("pipo_runner", "pipo_engine", "pipo_connectors")
        for file in (source / package).rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if (isinstance(node, ast.keyword) and node.arg == "hint")
        or (isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "hint")
    ]
    assert sum(bool(FOR_A_TERMINAL.search(hint)) for hint in hints) > 30
    assert [hint for hint in map(for_an_agent, hints) if FOR_A_TERMINAL.search(hint)] == []


@pytest.mark.parametrize(
    ("tool", "args", "code", "advice"),
    [
        ("push", {"pipeline": "asleep", "data": 1}, "invalid_state", "start_pipeline"),
        ("get_status", {"pipeline": "tset"}, "not_found", "list_pipelines"),
        ("check_pipo", {"pipeline": "new", "source": ""}, "not_found", "leave `pipeline` out"),
        ("inspect_packet", {"packet_id": "none"}, "not_found", "inspect_packet"),
        ("inspect_packet", {"packet_id": "a", "state": "blocked"}, "bad_request", "packet_id"),
        ("ack", {"packet_id": "none"}, "not_found", "inspect_packet"),
        ("replay", {}, "bad_request", "ids; all"),
        ("resolve", {"action": "drop"}, "bad_request", "ids; packet_id"),
        ("rollback", {"version": "v1"}, "invalid_state", "/test/versions"),
        ("list_dlq", {"limit": 0}, "bad_request", "from 1 to 1,000"),
        ("start_pipeline", {"ttl": "0s"}, "bad_request", "30m"),
        ("start_pipeline", {}, "conflict", "propose_change"),
    ],
)
def test_an_error_names_the_next_step(site, agent, tool, args, code, advice):
    error = agent.refused(tool, **{"pipeline": "test"} | args)
    assert error["code"] == code
    assert advice in error["hint"]
    assert not FOR_A_TERMINAL.search(json.dumps(error))
    assert str(site.home) not in json.dumps(error)


def test_null_is_an_argument_left_out(agent):
    assert agent("inspect_packet", pipeline="test", packet_id=None, limit=None)["packets"] == []


def test_what_an_agent_does_bears_its_name(site, agent):
    stuck = {"transform": "map", "with": {"data": "${iso(data)}"}, "on_error": {"then": "agent"}}
    site.ask("start_file", file=site.write("waiting", nodes={"date": stuck}, **USUAL))
    id = agent.settled("waiting", "never", "escalated")
    agent("resolve", pipeline="waiting", packet_id=id, action="dead_letter", reason="junk")
    (resolved, *_) = as_owner(site, "waiting", "activity")["events"]
    assert resolved["detail"].items() >= {"by": "bot", "by_kind": "agent"}.items()
    agent("pause", pipeline="waiting")
    assert as_owner(site, "waiting", "status")["paused_reason"] == "agent"


def test_a_change_to_a_humans_pipeline_applies_and_can_be_rolled_back(site, agent):
    file = Path(site.write("changing", description="*** as it was ***", **USUAL))
    site.ask("start_file", file=str(file))
    source = json.dumps(json.loads(file.read_text()) | {"description": "new"})
    changed = agent(
        "propose_change", pipeline="changing", source=source, base_version=1, reason="a"
    )
    assert (changed["state"], changed["author"], changed["author_kind"]) == (
        ("applied", "bot", "agent")
    )
    back = agent("rollback", pipeline="changing", version=1)
    assert (back["state"], back["applied_version"], back["rollback_to"]) == ("applied", 3, 1)
    assert (
        as_owner(site, "changing", "version", version=3)["definition"].strip() == file.read_text()
    )


def test_a_pipeline_that_an_agent_wrote_waits_for_the_human_at_every_turn(site, agent):
    source = json.loads(Path(site.write("mine", **USUAL)).read_text())
    (site.folder / "mine.pipo").unlink()
    agent("create_pipeline", pipeline="mine", source=json.dumps(source))
    for tool in ("get_status", "get_events", "stop_pipeline"):
        error = agent.refused(tool, pipeline="mine")
        assert "never been started" in error["error"]
        assert "start_pipeline" in error["hint"]
    assert agent("list_approvals")["approvals"][0]["state_now"] == "never started"

    site.ask("approve", name="mine", hash=site.ask("approval", name="mine")["current_hash"])
    agent("start_pipeline", pipeline="mine")
    changed = json.dumps(source | {"description": "new"})
    held = agent("propose_change", pipeline="mine", source=changed, base_version=1, reason="a")
    assert (held["state"], held["held_for_approval"]) == ("validated", True)
    as_owner(site, "mine", "apply_proposal", id=held["id"])
    back = agent("rollback", pipeline="mine", version=1, apply=True)
    assert (back["state"], back["held_for_approval"]) == ("validated", True)
    assert "human" in back["hint"]
    assert not FOR_A_TERMINAL.search(json.dumps([held, back, agent("list_approvals")]))
    assert agent("get_status", pipeline="mine")["version"] == 2


def test_a_resume_stays_within_the_budget_and_hides_what_others_spent(site, agent):
    config = json.loads((site.home / "config.yaml").read_text())["engine"]
    label = with_paid_agent(site.configure(**config, agent_budget={"per_day": 1}))
    keys = USUAL | {"nodes": {"label": label}, "agent_budget": {"per_day": 9}}
    for name in ("unseen", "costly"):
        site.ask("start_file", file=site.write(name, **keys))
    as_owner(site, "unseen", "push", data={})
    wait_for(lambda: as_owner(site, "unseen", "status")["stats"]["agent_spend_today"])
    agent("push", pipeline="costly", data={})
    wait_for(lambda: as_owner(site, "costly", "status")["paused_reason"] == "budget")
    assert "$1.25" in json.dumps(as_owner(site, "costly", "events"))

    error = agent.refused("resume", pipeline="costly")
    assert error["code"] == "over_budget"
    assert "ask the human" in error["hint"]
    status = agent("get_status", pipeline="costly")
    assert status["status"] == "paused"
    shown = json.dumps([error, status["runner"]["note"], agent("get_events", pipeline="costly")])
    assert "1.25" not in shown
