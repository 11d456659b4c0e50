"""What is refused, what is held and what goes through, judged in this process."""

import copy
import json

import pytest

from pipo_runner.home import Home
from pipo_runner.proposals.examining import examine
from pipo_runner.proposals.findings import Question
from tests.pipo_runner.live.operating.asking import call, mapping
from tests.support.virtual import PUSH
from tests.support.workspace import http, to_file

GONE = object()
ANYTHING = {"control": True, "edit": ["*"]}
TOKEN = {"secrets": {"token": "env:TOKEN"}}
SHAPE = mapping({"n": "${data.n}", "email": "${lower(data.email)}"})
KEEP = {"filter": "data.n > 0"}
MODEL = {"model": "claude-haiku-4-5", "prompt": "Sort ${data.n}", "schema": "s.json"}
PAID = {"agent": "claude_api", "with": MODEL}
CLI = {"agent": "claude_code", "with": MODEL}
PROGRAM = {"tap": "exec", "with": {"command": "ls"}}
SIGNED = {"tap": "http", "with": {"url": "http://destination.test/${secrets.token}"}}
AIMED = {"tap": "http", "with": {"url": "${data.n}"}}
LOOKUP = {"transform": "postgres", "with": {"url": "postgres://a.invalid/x", "query": "select 1"}}
ROUTE = {"route": {"big": "data.n > 9", "some": "data.n > 0"}}


def judged(workspace, changes, *, by_agent=True, base_version=1, before=None, **keys):
    """`changes` are new values by dotted path."""
    for name, text in {
        "s.json": '{"type": "object"}',
        "other.json": "{}",
        "f.js": "export const f = (d) => d; export const g = (d) => d",
        "other.js": "export const f = (d) => 1",
        "f.py": "def f(data, meta): return data\ndef g(data, meta): return data",
    }.items():
        (workspace.folder / name).write_text(text)
    keys = {"input": PUSH, "agent": ANYTHING, "nodes": {"m": SHAPE}} | keys
    base = workspace.define(**keys).plan()
    definition = copy.deepcopy(base.definition)
    for path, value in changes.items():
        *above, key = path.split(".")
        holder = definition
        for step in above:
            holder = holder.setdefault(step, {})
        holder.pop(key) if value is GONE else holder.update({key: value})
    if before:
        before()
    return examined(workspace, base, json.dumps(definition, indent=1), by_agent, base_version)


def examined(workspace, base, source, by_agent=True, base_version=1):
    question = Question(
        source=source,
        by_agent=by_agent,
        base=base.to_json(),
        base_version=base_version,
        in_force=base.to_json(),
        version_in_force=1,
        shown_source=source,
        shown_base=base.source,
    )
    return examine(question, Home.at(str(workspace.home)))


def problems(findings):
    assert all(each["hint"] for each in findings.problems)
    return [(each["code"], each.get("path")) for each in findings.problems]


def editing(*patterns):
    return {"agent": {"control": True, "edit": [*patterns]}}


def redacting(path):
    return {"agent": ANYTHING | {"redact": [path]}}


def steps(**nodes):
    return {"nodes": nodes}


def routed(edit):
    nodes = {"r": ROUTE, "m": SHAPE | {"from": ["r.big", "r.some"]}}
    return {"nodes": nodes} | editing(edit)


N = {"nodes.m.with.data.n": 1}
REDACTING = {"agent": ANYTHING | {"redact": ["data.email"]}}
GUARDED = TOKEN | {"input": http(auth={"header": "x-key", "equals": "${secrets.token}"})}


@pytest.mark.parametrize(
    ("keys", "changes", "expected"),
    [
        (editing("nodes.*.with"), N, []),
        (editing("errors.retry"), {"errors.retry": 2}, []),
        (editing("nodes.m.with.data.n.deeper"), N, [("not_editable", "nodes.m.with.data.n")]),
        (editing("nodes.mm", "node"), N, [("not_editable", "nodes.m.with.data.n")]),
        (editing(), N, [("not_allowed", None)]),
        ({"agent": {"edit": ["*"]}}, N, [("not_allowed", None)]),
        ({}, {}, [("no_change", None)]),
        ({}, {"output.with.table": "t"}, [("forbidden_path", "output.with.table")]),
        ({}, {"delivered.within": "1s"}, [("forbidden_path", "delivered.within")]),
        ({}, {"agent_budget.per_day": 9}, [("forbidden_path", "agent_budget.per_day")]),
        (REDACTING, {"agent.redact": GONE}, [("forbidden_path", "agent.redact")]),
        (editing("errors"), {"agent.edit": ["*"]}, [("forbidden_path", "agent.edit")]),
        ({}, TOKEN, [("forbidden_path", "secrets.token"), ("bound_change", "secrets")]),
        ({}, {"name": "other"}, [("bound_change", "name")]),
        (GUARDED, {"input.with.auth": GONE}, [("bound_change", "input")]),
        (GUARDED, {"input.with.public": True}, [("bound_change", "input")]),
        (GUARDED, {"input.with.cors": ["https://a.test"]}, [("bound_change", "input")]),
        (
            routed("errors"),
            {"errors.retry": 1, "nodes.r.route": dict(reversed(ROUTE["route"].items()))},
            [("not_editable", "nodes.r.route")],
        ),
        (
            steps(m=mapping({"n": 1})) | editing("errors"),
            {"nodes.m.with.data.n": True},
            [("not_editable", "nodes.m.with.data.n")],
        ),
        (
            steps(a=KEEP, m=SHAPE) | editing("nodes.*.from", "nodes.*.filter"),
            {"nodes.b": KEEP | {"from": "a"}, "nodes.m.from": "b"},
            [("not_editable", "nodes.b")],
        ),
    ],
)
def test_an_agent_changes_only_what_it_may(workspace, keys, changes, expected):
    findings = judged(workspace, changes, **keys)
    assert problems(findings) == expected
    assert (findings.plan is None) == bool(expected)


def test_all_problems_come_together(workspace):
    changes = {"concurrency": 9, "output.with.table": "t", "nodes.m.from": "nowhere"}
    findings = judged(workspace, changes, base_version=7, **editing("nodes"))
    assert {code for code, _ in problems(findings)} == {
        *("stale_base", "forbidden_path", "not_editable", "invalid_pipeline", "bound_change")
    }
    assert sorted(findings.changed_paths) == sorted(changes)


def test_a_human_is_bound_by_no_policy_and_never_held(workspace):
    changes = {"output.with.table": "t", "retention.data": "1s"}
    findings = judged(workspace, changes, by_agent=False, agent={})
    assert (findings.problems, findings.held_because) == ([], [])


@pytest.mark.parametrize("edit", ["errors", "input"])
def test_diagnostics_tell_an_agent_nothing_of_other_files(workspace, edit):
    (workspace.folder.parent / "there.json").write_text("hunter2, which is not JSON")
    (workspace.folder / "there.json").write_text("hunter2, which is not JSON")
    folder = "" if edit == "errors" else "../"
    there, absent = (
        judged(workspace, {"input.schema": f"{folder}{name}.json"}, **editing(edit))
        for name in ("there", "never")
    )
    assert there.problems
    for part in ("problems", "diagnostics"):
        said = json.dumps(getattr(there, part)).replace("there.json", "never.json")
        assert said == json.dumps(getattr(absent, part))


def test_a_file_outside_that_the_base_names_is_still_read(workspace):
    (workspace.folder.parent / "shared.json").write_text("{}")
    findings = judged(workspace, N, input=PUSH | {"schema": "../shared.json"})
    assert (findings.problems, findings.held_because) == ([], [])


def test_a_file_that_was_edited_meanwhile_needs_a_human(workspace):
    def edit():
        (workspace.folder / "s.json").write_text("{}")

    findings = judged(workspace, N, before=edit, input=PUSH | {"schema": "s.json"})
    assert findings.held_because == ["it brings in s.json, which has changed"]


@pytest.mark.parametrize(
    ("keys", "changes"),
    [
        ({}, N | {"description": "new", "errors.retry": 3, "input.validate": ["data.n"]}),
        (GUARDED, N),
        (steps(m=SHAPE, c=call("a")), N | {"nodes.c.on_error.retry": 3}),
        (steps(c=call("a")), {"nodes.c.with.timeout": "5s"}),
        (steps(m=SHAPE, p=PROGRAM), N | {"nodes.p.label": "List"}),
        (steps(m=SHAPE, a=PAID), N | {"nodes.a.with.prompt": "Rank ${data.n}"}),
        (steps(a=CLI), {"nodes.a.with.prompt": "Rank"}),
        ({"fn": "f.js"} | steps(f={"transform": "fn.f"}), {"nodes.f.transform": "fn.g"}),
        ({"agent": ANYTHING | {"actions": ["pause"]}}, {"errors.then": "pause"}),
        (REDACTING, {"nodes.m.with.data.n": "${data.n + 1}", "errors.retry": 1}),
        (REDACTING, {"nodes.m.with.data.n": "${data['First name']} ${meta.source}"}),
        (REDACTING, {"nodes.m.with.data.email": "${lower(trim(data.email ?? ''))}"}),
        (REDACTING, {"nodes.m.with.data.email": "${data.email}"}),
        (REDACTING, {"input.validate": ["type(data.email) == 'string'"]}),
        (REDACTING, {"errors.message": "Gave up: ${error.message}"}),
        (REDACTING, {"errors.rules": [{"when": "error.status == 503", "retry": 5}]}),
        (REDACTING | steps(m=SHAPE, a=PAID), N | {"nodes.a.with.prompt": "Rank ${data.n}"}),
        (
            REDACTING | {"fn": "f.js"} | steps(f={"transform": "fn.f"}, m=SHAPE),
            {"nodes.f.transform": "fn.g", "nodes.m.with.data.n": "${data.count}"},
        ),
        (
            REDACTING | steps(a=mapping({"to": "${data.email}", "n": 1}), m=SHAPE),
            {"nodes.a.with.data.n": 2, "nodes.m.with.data.n": "${data.n + 1}"},
        ),
        (steps(a=PAID), {"errors.retry": 5, "nodes.a.on_error.retry": 3}),
        (steps(k=KEEP, a=PAID), {"nodes.k.filter": "true", "nodes.a.with.max_tokens": 900}),
        (steps(p=PROGRAM), {"nodes.p.on_error.retry": 2, "nodes.p.with.timeout": "9m"}),
        ({"fn": "f.py"} | steps(f={"transform": "fn.f"}), {"nodes.f.on_error.retry": 2}),
        (TOKEN | steps(c=SIGNED), {"nodes.c.on_error.retry": 2}),
        (TOKEN | steps(m=mapping({"t": "${secrets.token}", "n": 0})), N),
        (GUARDED, {"input.filter": "data.n"}),
        (
            {"errors": {"rules": [{"retry": 1, "then": "halt"}]}},
            {"errors.rules": [{"retry": 2, "then": "halt"}]},
        ),
    ],
)
def test_a_change_that_widens_nothing_needs_no_human(workspace, keys, changes):
    findings = judged(workspace, changes, **keys)
    assert (findings.problems, findings.held_because) == ([], [])


def in_place_of_m(node):
    return {"nodes.m": {"from": "input", **node}}


def with_settings(node, **settings):
    return node | {"with": node["with"] | settings}


@pytest.mark.parametrize(
    ("keys", "changes", "words"),
    [
        (editing("nodes"), in_place_of_m(PROGRAM), "nodes.m now runs programs: ls"),
        ({}, in_place_of_m(call("a")), "now calls out: http://destination.test"),
        ({}, in_place_of_m({"tap": "file", "with": {"path": "/x/y"}}), "now writes files: /x/y"),
        ({}, in_place_of_m(PAID), "now spends"),
        ({}, in_place_of_m({"tap": "emit", "with": {"event": "go"}}), "reaches outside"),
        ({}, {"env": ["HOME"]}, "now reads variables: HOME"),
        ({}, {"fn": "f.py"}, "Python"),
        ({}, {"dead_letter": to_file()}, "where dead letters are sent"),
        ({}, {"retention.data": "1s"}, "can delete stored packets"),
        ({}, {"errors.then": "halt"}, "lacks 'stop'"),
        ({}, {"errors.rules": [{"then": "pause"}]}, "lacks 'pause'"),
        (steps(c=call("a")), {"nodes.c.with.method": "DELETE"}, "reaches outside"),
        (steps(d=LOOKUP), {"nodes.d.with.url": "postgres://b.invalid/x"}, "out: postgres://b."),
        (steps(d=LOOKUP), {"nodes.d.with.url": "postgres://root@a.invalid/x"}, "reaches outside"),
        (steps(d=LOOKUP), {"nodes.d.with.query": "table users"}, "reaches outside"),
        (steps(p=PROGRAM), {"nodes.p.with.args": ["/"]}, "runs a program"),
        (steps(a=CLI), {"nodes.a.with.allow_tools": True}, "runs a program"),
        (
            steps(a=with_settings(CLI, allow_tools=True)),
            {"nodes.a.with.prompt": "Tidy up"},
            "may use tools",
        ),
        (steps(a=PAID), {"nodes.a.with.model": "claude-opus-4-5"}, "now spends"),
        (TOKEN | steps(c=SIGNED), {"nodes.c.with.method": "DELETE"}, "reaches outside"),
        (
            {"fn": "f.js"} | steps(f={"transform": "fn.f"}, c=AIMED),
            {"fn": "other.js"},
            "choose what nodes.c reaches",
        ),
        (
            steps(a=PAID, m=SHAPE),
            {"nodes.m.loop": {"back_to": "a", "until": "false", "max": 99}},
            "loops through nodes.a",
        ),
        (
            {"fn": "f.py"} | steps(f={"transform": "fn.f"}),
            {"nodes.f.transform": "fn.g"},
            "calls Python code",
        ),
        ({"fn": "f.py"}, {"errors.rules": [{"use": "fn.g"}]}, "calls Python code"),
        (
            steps(m=SHAPE, c=with_settings(call("a"), url="${data.n}")),
            N,
            "choose what nodes.c reaches",
        ),
        (
            steps(m=SHAPE, p=with_settings(PROGRAM, args=["${data.n}"])),
            N,
            "instruct the program of nodes.p",
        ),
    ],
)
def test_a_change_that_widens_is_held_and_says_how(workspace, keys, changes, words):
    findings = judged(workspace, changes, **keys)
    assert findings.problems == []
    assert words in "\n".join(findings.held_because)


@pytest.mark.parametrize(
    ("keys", "changes", "words"),
    [
        (TOKEN, {"nodes.m.with.data.n": "${upper(secrets.token)}"}, "now reads secrets: token"),
        ({"env": ["KEY"]}, {"errors.message": "${env.KEY}"}, "errors.message reads env"),
        (
            TOKEN | steps(a=mapping({"t": "${secrets.token}"}), m=SHAPE),
            {"nodes.m.with.data.n": "${upper(data.t)}"},
            "may hold a secret",
        ),
        ({}, {"input.schema": "other.json"}, "reads the file other.json"),
        (REDACTING, {"nodes.m.with.data.n": "${upper(data.email)}"}, "agent.redact"),
        (REDACTING, {"nodes.m.with.data.n": "${upper(data['email'])}"}, "agent.redact"),
        (REDACTING, {"input.filter": "data.email > 'm'"}, "agent.redact"),
        (REDACTING, {"errors.message": "${upper(error.message)}"}, "agent.redact"),
        (REDACTING, {"nodes.m.with.data.email": "${iso(data.email + 'x')}"}, "agent.redact"),
        (REDACTING, {"nodes.m.with.data.n": "${upper(data.result.email)}"}, "agent.redact"),
        (REDACTING, in_place_of_m({"tap": "log"}), "whole packets"),
        (redacting('data["e-mail"]'), {"input.filter": "data['e-mail'] > 'm'"}, "agent.redact"),
        (redacting('data["pin"]'), {"input.filter": "data.pin > 5"}, "agent.redact"),
        (redacting("data.rows[0]"), {"input.filter": "data.rows[0] > 5"}, "agent.redact"),
        (redacting("rows.pin"), {"input.filter": "data.rows['0'].pin > 5"}, "agent.redact"),
        (
            REDACTING | steps(a=with_settings(PAID, prompt="Greet ${data.email}")),
            {"nodes.a.with.prompt": "Spell out ${data.email}"},
            "instructs a model",
        ),
        (
            TOKEN
            | steps(a=mapping({"n": "${secrets.token}"}), m=SHAPE | {"from": "input"})
            | {"output": to_file() | {"from": ["a", "m"]}},
            {"nodes.m.from": "a"},
            "may hold a secret",
        ),
        (
            REDACTING | steps(a=mapping({"to": "${data.email}"}), m=SHAPE),
            {"nodes.m.with.data.n": "${upper(data.to)}"},
            "agent.redact",
        ),
    ],
)
def test_a_change_that_could_reveal_something_is_not_even_tried(workspace, keys, changes, words):
    findings = judged(workspace, changes, **keys)
    assert (findings.problems, findings.may_reveal) == ([], True)
    assert words in "\n".join(findings.held_because)


ANCHORED = """\
pipo: 1
name: test
input: {via: push}
nodes:
  m: {from: input, transform: map, with: {data: {to: &path a.jsonl}}}
output: {from: m, to: file, with: {path: *path}}
agent: {control: true, edit: [nodes, input.validate]}
"""


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("a.jsonl", "b.jsonl", "forbidden_path"),
        ("agent:", "output: {from: m, to: stdout}\nagent:", "invalid_pipeline"),
        ("agent:", "<<: {delivered: {within: 1s}}\nagent:", "invalid_pipeline"),
        ("agent:", "nodes.m: {filter: 'true'}\nagent:", "not_editable"),
        ("input: {via: push}", "inputs: {input: {via: push}}", "not_editable"),
    ],
)
def test_no_spelling_gets_around_the_policy(workspace, old, new, code):
    workspace.file.write_text(ANCHORED)
    findings = examined(workspace, workspace.plan(), ANCHORED.replace(old, new))
    assert code in dict(problems(findings))
    assert findings.plan is None
