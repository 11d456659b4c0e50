import os
import subprocess
import sys
import time

import attrs
import psutil
import pytest

from pipo_lang.errors import PipoError
from pipo_runner.dry_run.fixtures import Fixture
from pipo_runner.dry_run.trying import try_in_child
from tests.support.workspace import to_file

CALL = {"f": {"transform": "fn.f"}}


def plan_with(workspace, name, code, nodes=CALL):
    (workspace.folder / name).write_text(code)
    return workspace.define(fn=f"./{name}", nodes=nodes, output=to_file()).plan()


def data_of(fixture):
    return fixture["units"][0]["data"]


def soon(condition):
    deadline = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def test_what_functions_print_is_returned_and_bounded(workspace, capfd):
    code = """export function f(n) {
        for (let i = 0; i < n; i++) console.warn("x".repeat(3000));
        if (!n) throw Error("none");
        return 2n ** 60n;
    }"""
    plan = attrs.evolve(plan_with(workspace, "f.js", code), file="/not/made/yet/test.pipo")
    fixtures = [Fixture("a", 203), Fixture("b", 0), Fixture("c", 1, {"nobody": 1})]
    found = try_in_child(plan, fixtures, is_trusted=False)

    assert (found["pipeline"], found["passed"], found["failed"]) == ("test", 2, 1)
    a, b, c = found["fixtures"]
    assert (a["name"], a["status"], a["outcome"], data_of(a)) == ("a", "pass", "delivered", 2**60)
    assert (b["outcome"], b["causes"]) == ("dead_lettered", ["f: none (f.js:3)"])
    assert (c["status"], c["error"]["code"]) == ("fail", "stub.unknown")
    assert found["console"] == [
        *[{"level": "warn", "text": "x" * 2000 + "…"}] * 200,
        {"level": "warn", "text": "3 more lines were left out"},
    ]
    assert capfd.readouterr() == ("", "")


def test_python_runs_only_if_it_is_trusted_and_then_sees_no_variables(workspace, monkeypatch):
    monkeypatch.setenv("PRIVATE", "yes")
    code = """import os
open("ran", "w").close()
def f(data, meta): return [os.environ.get("PRIVATE"), os.environ.get("HOME"), os.nice(0)]
def mend(error, data, meta): return None
"""
    nodes = {"f": CALL["f"] | {"on_error": {"rules": [{"use": "fn.mend"}]}}}
    plan, failing = plan_with(workspace, "f.py", code, nodes), {"f": {"$error": "no"}}
    stubs = [{"f": 5}, failing | {"fn.mend": {"data": 6}}, {}, failing]
    fixtures = [Fixture(f"p{n}", 0, each) for n, each in enumerate(stubs)]

    stubbed, mended, *lacking = try_in_child(plan, fixtures, is_trusted=False)["fixtures"]
    assert (data_of(stubbed), data_of(mended)) == (5, 6)
    for fixture, name in zip(lacking, ("f", "fn.mend"), strict=True):
        assert fixture["error"]["code"] == "stub.missing"
        assert f'until a person has approved it, so add "{name}"' in fixture["error"]["hint"]
    assert not (workspace.folder / "ran").exists()

    (real,) = try_in_child(plan, fixtures[:1], is_trusted=True)["fixtures"]
    assert data_of(real) == [None, None, min(os.nice(0) + 10, 19)]


def test_javascript_finds_nothing_that_leads_out(workspace):
    code = """export async function f() {
        const loaded = [], load = new Function("n", "return import(n)");
        for (const name of ["std", "os", "qjs:std", "qjs:os", "node:fs", "./f.js"]) {
            await load(name).then(() => loaded.push(name), () => 0);
        }
        const global = new Function("return this")();
        return {loaded, names: Reflect.ownKeys(global).map(String)};
    }"""
    plan = plan_with(workspace, "f.js", code)
    found = data_of(try_in_child(plan, [Fixture("p", 0)], is_trusted=False)["fixtures"][0])
    assert found["loaded"] == []
    assert {name for name in found["names"] if name[0].islower() or name[0] == "_"} == {
        *("console", "setTimeout", "setInterval", "clearTimeout", "clearInterval"),
        *("decodeURI", "decodeURIComponent", "encodeURI", "encodeURIComponent", "escape"),
        *("eval", "globalThis", "isFinite", "isNaN", "parseFloat", "parseInt", "performance"),
        *("queueMicrotask", "undefined", "unescape", "atob", "btoa"),
    }


def test_bundling_runs_none_of_a_module(workspace):
    code = """enum E { A = (() => { for (;;); })() }
    for (;;);
    export const f = (n: number) => E.A;"""
    assert "for (;;)" in plan_with(workspace, "f.ts", code).bundle["modules"]["f.ts"]["code"]


def test_a_huge_result_is_refused(workspace):
    plan = plan_with(workspace, "f.js", "export const f = () => 'x'.repeat(5 << 20)")
    with pytest.raises(PipoError, match="larger than 4 MiB"):
        try_in_child(plan, [Fixture("p", 0)], is_trusted=False)


@pytest.mark.parametrize("victim", ["parent", "child"])
def test_nothing_is_left_running_when_one_is_killed(workspace, victim):
    plan = plan_with(workspace, "f.js", "export function f() { for (;;); }")
    script = """import sys
from pipo_runner.dry_run.trying import Fixture, Plan, try_in_child
try_in_child(Plan.from_json(sys.argv[1]), [Fixture("p", 0)], is_trusted=False)"""
    command = [sys.executable, "-c", script, plan.to_json()]
    with psutil.Popen(command, stderr=subprocess.DEVNULL) as parent:
        try:
            family = soon(lambda: len(found := parent.children(recursive=True)) == 3 and found)
            (parent if victim == "parent" else parent.children()[0]).kill()
            soon(lambda: not any(map(is_alive, family)))
        finally:
            parent.kill()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
