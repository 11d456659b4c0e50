"""Every tool against every scope, allowlist and policy.

The expectations are written out here, and take nothing from the tools' declarations.
"""

import json
from itertools import product

import pytest

from tests.support.engine import Site
from tests.support.mcp import serving
from tests.support.process import wait_for
from tests.support.workspace import to_file

SCOPES = ["read", "operate", "edit", "author"]
EVERY_ACTION = ["pause", "resume", "replay", "push", "ack", "rerun", "start", "stop"]

# The least scope, and the entry of `agent.actions`.
NEEDS = {
    "list_pipelines": ("read", None),
    "list_approvals": ("read", None),
    "get_status": ("read", None),
    "get_events": ("read", None),
    "inspect_packet": ("read", None),
    "list_dlq": ("read", None),
    "get_proposal": ("read", None),
    "check_pipo": ("read", None),
    "test_pipeline": ("read", None),
    "ack": ("operate", "ack"),
    "rerun": ("operate", "rerun"),
    "resolve": ("operate", None),
    "replay": ("operate", "replay"),
    "push": ("operate", "push"),
    "pause": ("operate", "pause"),
    "resume": ("operate", "resume"),
    "propose_change": ("edit", None),
    "rollback": ("edit", None),
    "stop_pipeline": ("author", "stop"),
    "start_pipeline": ("author", "start"),
    "create_pipeline": ("author", None),
}
LISTS = {"list_pipelines", "list_approvals"}
AUTHORING = {"create_pipeline", "test_pipeline", "start_pipeline", "stop_pipeline"}
DESTRUCTIVE = {"rerun", "resolve", "propose_change", "rollback", "create_pipeline", "stop_pipeline"}

# No two actions are in the same ones of `a`, `b` and `c`, so that none can pass for another.
POLICIES = {
    "shut": {},
    "shut-with-actions": {"control": False, "actions": EVERY_ACTION},
    "watched": {"control": True, "actions": []},
    "a": {"control": True, "actions": ["pause", "resume", "replay", "push"]},
    "b": {"control": True, "actions": ["pause", "resume", "ack", "rerun"]},
    "c": {"control": True, "actions": ["pause", "replay", "ack", "start"]},
    "free": {"control": True, "actions": EVERY_ACTION},
    "written": {},
}
AUTHOR = "author-listed"  # of `written`, which runs, and of `draft`, which never has
TOKENS = [f"{scope}-{list}" for scope in SCOPES for list in ("all", "listed", "unlisted")]
NAMES = [*POLICIES, "draft"]
ADMITTED = "admitted"


def expected(tool, token, name):
    """The error's code, and words that tell which check gave it."""
    (scope, allowlist), (least, action) = token.split("-"), NEEDS[tool]
    is_by_an_agent = name in ("written", "draft")
    is_own = is_by_an_agent and token == AUTHOR
    if SCOPES.index(scope) < SCOPES.index(least):
        return "forbidden", "scope"
    if allowlist == "unlisted":
        return ("forbidden", "limited") if tool in AUTHORING else ("not_found", "no pipeline")
    if tool == "create_pipeline":
        if is_by_an_agent and not is_own:
            return "forbidden", ""
        return ("invalid_state" if is_own else "conflict", "") if name in POLICIES else ADMITTED
    if is_own and name == "draft":
        if tool == "start_pipeline":
            return "approval_pending", ""
        return ADMITTED if tool in ("check_pipo", "test_pipeline") else ("invalid_state", "never")
    if is_own and tool in AUTHORING | {"check_pipo"}:
        return ADMITTED
    if name not in POLICIES:
        return "not_found", "no pipeline"
    if not POLICIES[name].get("control"):
        return "forbidden", "not open"
    if action and action not in POLICIES[name]["actions"]:
        return "forbidden", f"not {action}"
    return ADMITTED


def source_of(name, **keys):
    date = {"from": "input", "transform": "map", "with": {"data": "${iso(data)}"}}
    definition = {
        "pipo": 1,
        "name": name,
        "input": {"via": "push"},
        "nodes": {"date": date | {"on_error": {"then": "agent"}}},
        "output": {"from": "date", **to_file(f"{name}.txt")},
        "delivered": {"check": "external", "within": "1h"},
        "agent": POLICIES.get(name, {}) | {"edit": ["description"]},
    }
    if not POLICIES.get(name, {}).get("control"):
        del definition["nodes"]["date"]["on_error"]
    return json.dumps(definition | keys)


class World:
    def __init__(self, site, callers):
        self.site, self.callers = site, callers
        for name in ("written", "draft"):
            callers[AUTHOR]("create_pipeline", pipeline=name, source=source_of(name))
        site.ask(
            "approve", name="written", hash=site.ask("approval", name="written")["current_hash"]
        )
        callers[AUTHOR]("start_pipeline", pipeline="written")
        for name in POLICIES.keys() - {"written"}:
            (site.folder / f"{name}.pipo").write_text(source_of(name))
            site.ask("start_file", file=str(site.folder / f"{name}.pipo"))
            self.ask(name, "apply", source=source_of(name, description="second"))

    def ask(self, name, op, **args):
        return self.site.ask("ask", name=name, op=op, args=args)["result"]

    def state(self):
        """Once nothing moves. Whatever a runner does is an event, so `last_seq` shows it."""

        def at_rest():
            items = self.site.ask("statuses")["pipelines"]
            moving = (i["runner"] for i in items if i["status"] == "active")
            return all(s["stats"]["in_flight"] == s["awaiting_ack"] for s in moving) and items

        items = wait_for(at_rest)
        files = [path for path in self.site.folder.rglob("*") if path.is_file()]
        return (
            {i["name"]: (i["pid"], (i["runner"] or i["journal"])["last_seq"]) for i in items},
            {path: path.read_bytes() for path in [*files, self.site.home / "approvals.json"]},
        )

    def prepared(self, tool, name):
        """Arguments with which the tool would change that pipeline, were it let."""
        runs, id = name in POLICIES, "none"
        if runs and tool in ("ack", "rerun", "resolve", "replay"):
            data = 0 if tool in ("ack", "rerun") else "junk"
            id = self.ask(name, "push", data=data)["packet_id"]
            self.state()
            if tool == "rerun":
                self.ask(name, "ack", packet_id=id)
            elif tool == "replay" and POLICIES[name].get("control"):
                self.ask(name, "resolve", packet_id=id, action="dead_letter")
        elif runs and tool == "resume":
            self.ask(name, "pause")
        elif runs and tool == "start_pipeline":
            self.site.ask("stop", name=name, now=True)
        changed = source_of(name, description="by an agent")
        return {
            "ack": {"packet_id": id},
            "rerun": {"from": "date", "ids": [id]},
            "resolve": {"ids": [id], "action": "dead_letter"},
            "replay": {"ids": [id]},
            "push": {"data": 0},
            "propose_change": {"source": changed, "base_version": 2, "reason": "why not"},
            "rollback": {"version": 1},
            "stop_pipeline": {"now": True},
            "create_pipeline": {"source": changed},
            "check_pipo": {"source": changed},
            "test_pipeline": {"fixtures": [{"name": "odd", "data": 0, "meta": {"odd": 1}}]},
        }.get(tool, {})

    def restore(self):
        for item in self.site.ask("pipelines")["pipelines"]:
            if not item["pid"]:
                self.site.ask("start", name=item["name"])
            elif item["status"] == "paused":
                self.ask(item["name"], "resume")


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("access"))
    lists = {
        "all": {},
        "listed": {"pipelines": [*NAMES, "missing", *(f"new-{token}" for token in TOKENS)]},
        "unlisted": {"pipelines": ["elsewhere"]},
    }
    agents = {t: {"scope": t.split("-")[0], **lists[t.split("-")[1]]} for t in TOKENS}
    with serving(site, agents) as callers:
        yield World(site, callers)


def test_every_tool_that_any_token_is_shown_is_in_this_table(world):
    assert len(NEEDS) == 21
    for caller in world.callers.values():
        assert caller.tools().keys() == NEEDS.keys()


def test_the_hints_and_schemas_tell_the_truth(world):
    kept_back = {"by", "by_kind", "author", "author_kind", "over_budget", "whole", "restart"}
    kept_back |= {"file", "hold_because", "listen", "detached", "name"}
    for name, tool in world.callers["read-all"].tools().items():
        hints, takes = tool["annotations"], tool["inputSchema"]
        assert hints["readOnlyHint"] == (NEEDS[name][0] == "read")
        assert hints["destructiveHint"] == (name in DESTRUCTIVE)
        assert not (hints["readOnlyHint"] and hints["openWorldHint"])
        assert "Next: " in tool["description"] or name == "propose_change"
        assert all(field["description"] for field in takes["properties"].values())
        assert not takes["properties"].keys() & kept_back
        given = {"pipeline": "free"} if name not in LISTS else {}
        for key in kept_back:
            error = world.callers["author-all"].refused(name, **given, **{key: True})
            assert (error["code"], f"'{key}'" in error["error"]) == ("bad_request", True)


def test_the_scope_is_checked_before_the_arguments_and_they_before_the_allowlist(world):
    call = {"pipeline": "free", "ids": ["a"], "all": True}
    assert world.callers["read-unlisted"].refused("replay", **call)["code"] == "forbidden"
    assert world.callers["operate-unlisted"].refused("replay", **call)["code"] == "bad_request"


@pytest.mark.parametrize("token", TOKENS)
def test_lists_hold_only_what_the_token_may_see(world, token):
    caller, visible = world.callers[token], {} if token.endswith("unlisted") else POLICIES
    shown = {each["name"]: each for each in caller("list_pipelines")["pipelines"]}
    assert shown.keys() == visible.keys()
    opened = {name for name, policy in visible.items() if policy.get("control")}
    for name, item in shown.items():
        assert item["state"] if name in opened else item == {"name": name, "agent_control": False}
    own = {each["pipeline"] for each in caller("list_approvals")["approvals"]}
    assert own & set(NAMES) == ({"written", "draft"} if token == AUTHOR else set())

    uris = [each["uri"] for each in caller.rpc("resources/list")["result"]["resources"]]
    assert {uri.split("/")[3] for uri in uris if uri.startswith("pipo://pipelines/")} == opened
    for name in POLICIES:
        answer = caller.rpc("resources/read", uri=f"pipo://pipelines/{name}/source")
        code = None if name in opened else -32001 if name in visible else -32002
        assert answer.get("error", {}).get("code") == code


@pytest.mark.parametrize("tool", [tool for tool in NEEDS if tool not in LISTS])
def test_a_tool_works_only_where_it_is_granted_and_a_refusal_changes_nothing(world, tool):
    cells = list(product(TOKENS, NAMES))
    cells += [(t, f"new-{t}" if tool == "create_pipeline" else "missing") for t in TOKENS]
    arguments = {name: world.prepared(tool, name) for name in dict.fromkeys(n for _, n in cells)}

    def attempt(token, name):
        return world.callers[token].attempt(tool, pipeline=name, **arguments[name])

    before = world.state()
    for token, name in cells:
        if (refusal := expected(tool, token, name)) != ADMITTED:
            code, answer = attempt(token, name)
            assert (code, refusal[1] in answer.get("error", "")) == (refusal[0], True), (
                token,
                name,
                answer,
            )
    assert world.state() == before

    done = set()
    for token, name in cells:
        if expected(tool, token, name) == ADMITTED:
            code, answer = attempt(token, name)
            # The second to do the same thing may find it done.
            tolerated = ("invalid_state", "conflict") if name in done else ()
            if tool == "test_pipeline":  # its fixture is refused, which spares a child process
                assert "the fixture odd" in answer["error"]
                tolerated = (code,)
            assert code in (None, *tolerated), (token, name, answer)
            done.add(name)
    assert done
    assert (world.state() == before) == (NEEDS[tool][0] == "read")
    world.restore()
