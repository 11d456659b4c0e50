"""The builder's edit commands, which are pure, run in the browser. The order of keys counts."""

import json

import pytest

from pipo_lang.loading import load
from pipo_lang.model.outline import outline_of
from tests.support.browser import tab

RUN = """async ([command, text]) => {
  const files = ["adding", "branches", "offers", "plan", "refusal", "removing", "wiring"];
  const loading = files.map((name) => import(`/ui/pages/builder/edits/${name}.js`));
  const edits = Object.assign({}, ...(await Promise.all(loading)));
  const given = JSON.parse(text, (_, each) => Object.freeze(each));
  try {
    return JSON.stringify(edits[command](...given));
  } catch (error) {
    if (error instanceof edits.Refusal) return JSON.stringify(error.message);
    throw error;
  }
}"""

LOG = {"kind": "tap", "uses": "log"}
ROUTE = {"kind": "route", "uses": None}
PUSH = {"kind": "input", "uses": "push"}
FILE = {"kind": "output", "uses": "file", "starter": {"path": "<id>.jsonl"}, "checks": ["lines"]}


@pytest.fixture(scope="module")
def run(browser, engine):
    with tab(browser, engine.url) as ui:
        page = ui.open("/nowhere")
        yield lambda command, *given: json.loads(page.evaluate(RUN, [command, json.dumps(given)]))


def parsed(text):
    return load(f"{{{text}}}").value


def pipeline(sketch):
    """`a<input b<a,r.x r<a:x,y c<b@a output<c`: what feeds each, branches, and a loop's target."""
    value = {"name": "p", "input": {"via": "push"}, "nodes": {}}
    for word in sketch.split():
        word, _, back_to = word.partition("@")
        word, _, branches = word.partition(":")
        id, _, sources = word.partition("<")
        body = {"from": sources.split(",") if "," in sources else sources} if sources else {}
        if id == "output":
            value["output"] = body | {"to": "stdout"}
            continue
        body |= {"route": dict.fromkeys(branches.split(","), "x")} if branches else {"tap": "log"}
        loop = {"loop": {"back_to": back_to, "until": "true", "max": 3}} if back_to else {}
        value["nodes"][id] = body | loop
    return {key: each for key, each in value.items() if each} | {"concurrency": 1}


def assert_same(value, expected):
    assert json.dumps(value, indent=1) == json.dumps(expected, indent=1)


@pytest.mark.parametrize(
    ("before", "at", "after"),
    [
        ("output<input", None, "log<input output<log"),
        ("a<input output<a", None, "a<input log<a output<log"),
        ("a<input output<a", {"step": "output"}, "a<input log<a output<log"),
        ("a<input output<a", {"step": "gone"}, "a<input log<a output<log"),
        ("a<input output<a", {"step": "input"}, "log<input a<log output<a"),
        ("a<input b<input output<a,b", None, "a<input b<input log<a,b output<log"),
        ("a<input b<a output<a,b", {"step": "a"}, "a<input log<a b<log output<log,b"),
        ("a<input b<a output<a,b", {"edge": "a>output"}, "a<input log<a b<a output<log,b"),
        ("a<input b<a@a output<b", {"edge": "b<"}, "a<input b<a@a log<b output<log"),
        ("r<input:x,y output<r.x,r.y", {"step": "r"}, "r<input:x,y log<r.x output<log,r.y"),
        ("r<input:x,y output<r.x", {"step": "r"}, "r<input:x,y log<r.y output<r.x"),
        (
            "r<input:x,y output<r.x,r.y",
            {"edge": "r.y>output"},
            "r<input:x,y log<r.y output<r.x,log",
        ),
        ("log<input output<log", None, "log<input log_2<log output<log_2"),
        ("a<log output<input", None, "log_2<input a<log output<log_2"),
        ("a<input@log output<a", {"step": "input"}, "log_2<input a<log_2@log output<a"),
        ("a<input output", None, "a<input log<a output<log"),
    ],
)
def test_a_new_block_takes_over_what_was_fed_there(run, before, at, after):
    assert_same(run("addStep", pipeline(before), LOG, at)["value"], pipeline(after))


def test_a_new_route_feeds_on_from_each_branch(run):
    added = run("addStep", pipeline("output<input"), ROUTE, None)
    assert added["id"] == "route"
    assert added["value"]["output"]["from"] == ["route.match", "route.other"]


@pytest.mark.parametrize(
    ("before", "offer", "after"),
    [
        ("name: p", PUSH, "name: p, input: {via: push}"),
        ("output: {to: a}", PUSH, "input: {via: push}, output: {from: input, to: a}"),
        (
            "input: {via: http}, output: {from: input, to: a}",
            PUSH,
            "inputs: {input: {via: http}, push: {via: push}}, output: {from: [input, push], to: a}",
        ),
        (
            "inputs: {push: {via: push}}, output: {from: [push]}",
            PUSH,
            "inputs: {push: {via: push}, push_2: {via: push}}, output: {from: [push, push_2]}",
        ),
        (
            "input: {}, agent: {}",
            FILE,
            "input: {}, agent: {}, output: {from: input, to: file, with: {path: output.jsonl}}",
        ),
        (
            "output: {to: a, batch: {size: 2}, with: {b: 1}, from: c, rate: 1/s}",
            FILE,
            "output: {to: file, with: {path: output.jsonl}, from: c, rate: 1/s}",
        ),
        (
            "output: {to: a, with: {b: 1}}, delivered: {check: rows, with: {c: 1}, within: 1s}",
            FILE | {"starter": {}},
            "output: {to: file}, delivered: {within: 1s}",
        ),
        (
            "output: {to: a, batch: {size: 2}}, delivered: {check: lines}",
            FILE | {"starter": {}, "batches": True},
            "output: {to: file, batch: {size: 2}}, delivered: {check: lines}",
        ),
        ("output: {to: file, with: {path: a}}", FILE, "output: {to: file, with: {path: a}}"),
        ("input: 1, nodes: 2", LOG, "input: 1, nodes: {log: {from: input, tap: log}}"),
    ],
)
def test_inputs_are_added_and_the_output_is_replaced(run, before, offer, after):
    assert_same(run("addStep", parsed(before), offer, None)["value"], parsed(after))


def test_what_agents_may_edit_follows_the_input_into_inputs_and_back(run):
    one = pipeline("output<input") | {"agent": {"edit": ["input.validate", "input", "nodes.input"]}}
    two = run("addStep", one, PUSH, None)["value"]
    assert two["agent"]["edit"] == ["inputs.input.validate", "inputs.input", "nodes.input"]
    assert_same(run("removeStep", two, "push"), one)


@pytest.mark.parametrize("path", ["inputs.*.validate", "inputs", "input", "*.validate"])
def test_inputs_stay_named_where_a_lone_input_would_change_what_agents_may_edit(run, path):
    two = parsed("inputs: {input: {via: push}, b: {via: push}}") | {"agent": {"edit": [path]}}
    assert_same(run("removeStep", two, "b"), two | {"inputs": {"input": {"via": "push"}}})


def test_each_further_http_input_gets_a_path_of_its_own(run, engine):
    offers = run("offersOf", engine.get("/builder/catalog"))
    [http] = [each for each in offers if (each["kind"], each["uses"]) == ("input", "http")]
    value = {"pipo": 1} | pipeline("output<input")
    for _ in range(3):
        value = run("addStep", value, http, None)["value"]
    assert engine.post("/builder/check", pipeline=value)["ok"]


@pytest.mark.parametrize("offer", [LOG, ROUTE, PUSH])
@pytest.mark.parametrize("sketch", ["output<input", "a<input r<a:x,y b<r.x@a output<b,r.y"])
def test_removing_a_new_block_gives_back_what_was(run, sketch, offer):
    added = run("addStep", pipeline(sketch), offer, {"step": "input"})
    assert_same(run("removeStep", added["value"], added["id"]), pipeline(sketch))


@pytest.mark.parametrize(
    ("before", "id", "after"),
    [
        ("a<input b<input c<a,b output<c", "c", "a<input b<input output<a,b"),
        ("a<input output<input,a", "a", "output<input"),
        ("r<input:x,y a<r.x output<a,r.y", "a", "r<input:x,y output<r.x,r.y"),
        ("r<input:x,y a<r.x output<a,r.y", "r", "a<input output<a,input"),
        ("a<input b<a c<b@a output<c", "a", "b<input c<b@b output<c"),
        ("a<input d<a b<a c<b@a output<c,d", "a", "d<input b<input c<b@b output<c,d"),
        ("a<input b<a c<b@a output<c", "c", "a<input b<a@a output<b"),
        ("a<input b<a@b output<b", "b", "a<input output<a"),
        ("a<input b<input@a output<a,b", "a", "b<input output<input,b"),
        ("a<input,b b<a output<b", "b", "a<input output<a"),
        ("a output<a", "a", "output"),
        ("a<input output<a", "output", "a<input"),
    ],
)
def test_the_parents_of_a_removed_block_feed_what_it_fed(run, before, id, after):
    assert_same(run("removeStep", pipeline(before), id), pipeline(after))


@pytest.mark.parametrize(
    ("before", "source", "to", "edge", "after"),
    [
        ("a<input output<a", "input", "output", "input>output", "a<input output<a,input"),
        ("a<input output", "a", "output", "a>output", "a<input output<a"),
        ("r<input:x,y output<r.x", "r.y", "output", "r.y>output", "r<input:x,y output<r.x,r.y"),
        ("a<input b<a output<b", "b", "a", "b<", "a<input b<a@a output<b"),
        ("a<input output<a", "a", "a", "a<", "a<input@a output<a"),
    ],
)
def test_a_wire_is_laid_and_taken_up(run, before, source, to, edge, after):
    assert_same(run("wire", pipeline(before), port(source), to), pipeline(after))
    assert_same(run("unwire", pipeline(after), edge), pipeline(before))


def port(source):
    return dict(zip(("node", "branch"), source.split("."), strict=False))


@pytest.mark.parametrize(
    ("source", "to", "reason"),
    [
        ("a", "input", "takes no wires"),
        ("a", "b", "`a` feeds `b` already"),
        ("r.y", "a", "not at a branch"),
        ("b", "b", "its one loop"),
        ("output", "a", "after the output"),
        ("a", "gone", "no block called `gone`"),
    ],
)
def test_a_wire_that_cannot_be_is_refused_with_a_reason(run, source, to, reason):
    assert reason in run("wire", pipeline("a<input b<a@a r<b:x,y output<r.x"), port(source), to)


def test_what_a_from_holds_beside_the_wire_stays(run):
    before = parsed("input: {}, nodes: {a: {label: A}}, output: {to: b, from: [7, input, gone]}")
    assert run("unwire", before, "input>output")["output"] == {"to": "b", "from": [7, "gone"]}
    assert list(run("wire", before, port("input"), "a")["nodes"]["a"]) == ["label", "from"]


def test_a_branch_takes_its_wires_with_it(run):
    before = pipeline("r<input:x,xy a<r.x output<r.x,r.xy")
    renamed, fewer = "r<input:z,xy a<r.z output<r.z,r.xy", "r<input:xy a output<r.xy"
    assert_same(run("renameBranch", before, "r", "x", "z"), pipeline(renamed))
    assert_same(run("removeBranch", before, "r", "x"), pipeline(fewer))
    assert "already" in run("renameBranch", before, "r", "x", "xy")
    assert "a letter" in run("renameBranch", before, "r", "x", "a.b")
    assert "keeps its place" in run("renameBranch", pipeline("r<input:x,404"), "r", "404", "y")
    assert "needs a branch" in run("removeBranch", pipeline(fewer), "r", "xy")


def test_a_new_branch_comes_before_the_else(run):
    added = run("addBranch", parsed("nodes: {r: {route: {branch: x, rest: else}}}"), "r")
    assert list(added["nodes"]["r"]["route"]) == ["branch", "branch_2", "rest"]


@pytest.mark.parametrize(
    ("value", "edges"),
    [
        (None, []),
        ([1], []),
        (parsed("input: null, nodes: [a], output: 3"), []),
        (parsed("inputs: {a: 1}, nodes: {a: {from: a}, output: {}}"), []),
        (
            parsed("nodes: {__proto__: {from: [b, b, 1, c]}, b: {route: 1, loop: 2}}"),
            ["b>__proto__"],
        ),
        (
            pipeline("a<input,b b<a@a r<b:x output<r.x"),
            ["input>a", "b>a", "a>b", "b<", "b>r", "r.x>output"],
        ),
    ],
)
def test_any_value_has_the_steps_that_the_engine_sees(run, value, edges):
    plan = run("planOf", value)
    assert [node["id"] for node in plan["nodes"]] == [step["id"] for step in outline_of(value)]
    assert [edge["id"] for edge in plan["edges"]] == edges


def test_every_block_of_the_catalog_starts_with_settings_that_check(run, engine):
    start = {"pipo": 1} | pipeline("output<input")
    for offer in run("offersOf", engine.get("/builder/catalog")):
        value = run("addStep", start, offer, None)["value"]
        found = engine.post("/builder/check", pipeline=value)["diagnostics"]
        errors = {each["code"] for each in found if each["severity"] == "error"}
        # An agent's answer schema is a file, which one click makes.
        assert errors <= ({"P014"} if offer["kind"] == "agent" else set()), (offer, found)


def test_agents_start_on_their_usual_models(run, engine):
    agents = {"agents": {name: {"models": ["first", "second"]} for name in ("codex", "pi")}}
    offers = run("offersOf", engine.get("/builder/catalog"), agents)
    models = {each["uses"]: each.get("starter", {}).get("model") for each in offers}
    assert [models[name] for name in ("claude_code", "codex", "pi")] == ["sonnet", "first", None]
