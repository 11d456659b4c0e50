import json
from itertools import count

import httpx
import pytest
import trio

from pipo_lang.errors import PipoError
from pipo_runner.dry_run.child import Limits
from pipo_runner.dry_run.replay.run import replay
from pipo_runner.dry_run.verifying import verify_in_child
from pipo_runner.secrets.masking import Masker
from tests.support.virtual import PUSH, Endpoint
from tests.support.workspace import http, to_file, until

FETCH = {"transform": "http", "with": {"url": "http://api.test/"}}
LOG = {"tap": "log"}
BROKEN = {"transform": "map", "with": {"data": "${lower(0)}"}}
SETTLED = ("delivered", "filtered", "dead_lettered")


def mapped(data):
    return {"transform": "map", "with": {"data": data}}


def requiring(*rules):
    return to_file() | {"validate": list(rules)}


def define(workspace, **keys):
    return workspace.define(**{"input": PUSH, "output": to_file()} | keys)


def counting():
    """An API that answers 1, 2, 3 and so on."""
    numbers = count(1)
    endpoint = Endpoint(lambda seen: httpx.Response(200, json=next(numbers)))
    return {"transport": lambda: httpx.MockTransport(endpoint)}


async def settled(workspace):
    await until(lambda: all(state in SETTLED for state in workspace.states()))


async def deliver(workspace, *packets, **setting):
    async with workspace.running(**setting) as live:
        ids = [await live.push(data) for data in packets]
        await settled(workspace)
    return ids


def verify(workspace, **given):
    plan, journal = workspace.plan(), str(workspace.journal)
    usual = {"base_version": 1, "last": 20, "env": {}, "mask": str}
    return verify_in_child(journal, plan, **usual | given)


async def replayed(workspace, *, last=20, **keys):
    """What the child does, without the cost of starting one."""
    plan = define(workspace, **keys).plan().to_json()
    request = {"journal": str(workspace.journal), "plan": plan, "version": 2, "last": last}
    return await trio.to_thread.run_sync(lambda: replay(**request, env={}, zone=None))


def reasons(found):
    return [(r["step"], r["code"]) for each in found["packets"] for r in each.get("reasons", ())]


async def test_the_newest_delivered_packets_are_replayed_and_nothing_is_touched(workspace):
    define(workspace, nodes={"odd": {"filter": "data.n != 4"}})
    ids = await deliver(workspace, *({"n": n, "card": "4111-1111"} for n in range(5)))
    before = workspace.journal.read_bytes(), workspace.text()

    nodes = {"say": LOG, "odd": {"filter": "data.n != 2"}}
    output = requiring("data.n != 1") | {"on_invalid": {"message": "${data.card}"}}
    define(workspace, nodes=nodes, output=output)
    found = verify(workspace, last=3)

    assert found.pop("started_at") > 1_700_000_000_000
    assert found.pop("ms") > 0
    same = {"version": 1, "taps": 1, "stubbed": 0}
    why = {"step": "output", "code": "output.invalid", "message": "the rule failed: data.n != 1"}
    assert found == {
        "verify": "last 3",
        "requested": 3,
        "base_version": 1,
        "version": 2,
        "replayed": 3,
        "passed": 1,
        "filtered": 1,
        "diverged": 1,
        "skipped": 0,
        "packets": [
            same | {"packet_id": ids[3], "outcome": "passed", "writes": 1},
            same | {"packet_id": ids[2], "outcome": "filtered", "writes": 0},
            same
            | {"packet_id": ids[1], "outcome": "diverged", "writes": 0}
            | {"reasons": [{"unit": ids[1], **why}]},
        ],
    }
    assert (workspace.journal.read_bytes(), workspace.text()) == before


async def test_what_diverges(workspace):
    await deliver(define(workspace, nodes={"a": mapped(1), "b": FETCH}), 0, **counting())
    (workspace.folder / "s.json").write_text('{"type": "string"}')
    forever = {"on_error": {"retry": "forever"}}
    unending = {"loop": {"back_to": "a", "until": "false", "max": 2}}
    emit = {"tap": "emit", "with": {"event": "seen", "detail": "${lower(0)}"}}
    for keys, expected in [
        ({"nodes": {"a": mapped(5), "b": FETCH}, "output": requiring("data == 1")}, []),
        ({"input": PUSH | {"filter": "false"}}, []),
        ({"nodes": {"t": emit | {"on_error": {"then": "continue"}}}}, []),
        ({"nodes": {"t": emit}}, [("t", "node.failed")]),
        ({"input": PUSH | {"validate": ["data > 0"]}}, [("input", "input.rejected")]),
        ({"input": PUSH | {"schema": "s.json"}}, [("input", "input.rejected")]),
        ({"nodes": {"a": BROKEN | forever}}, [("a", "node.failed")]),
        ({"nodes": {"a": BROKEN | {"on_error": {"then": "drop"}}}}, [("a", "node.failed")]),
        ({"nodes": {"a": BROKEN | {"on_error": {"then": "pause"}}}}, [("a", "node.failed")]),
        ({"nodes": {"a": LOG, "c": mapped(1) | unending}}, [("c", "loop.max")]),
        ({"nodes": {"renamed": FETCH}}, [("renamed", "unverifiable")]),
        ({"nodes": {"a": FETCH}}, [("a", "unverifiable")]),
        ({"nodes": {"a": LOG, "b": FETCH | unending}}, [("b", "unverifiable")]),
        ({"output": to_file("${lower(0)}.txt") | forever}, [("output", "output.failed")]),
    ]:
        found = await replayed(workspace, **keys)
        assert (reasons(found), found["diverged"]) == (expected, len(expected)), keys


async def test_a_packet_has_its_own_id_input_and_meta(workspace):
    inputs = {"web": http(headers=["x-team"]), "hand": PUSH}
    workspace.define(inputs=inputs, output=to_file())
    async with workspace.running() as live:
        id = await live.accept(1, headers={"X-Team": "red"})
        await settled(workspace)
    rules = [
        f"meta.packet_id == '{id}' && meta.version == 2 && meta.input == 'web'",
        "meta.headers['x-team'] == 'red'",
        f"meta.received_at == {workspace.units()[0]['received_at']}",
        "env.REGION == 'eu' && env.TOKEN != 'hidden-token' && now() >= meta.received_at",
    ]
    workspace.define(inputs=inputs, output=requiring(*rules), secrets={"token": "env:TOKEN"})
    assert verify(workspace, env={"REGION": "eu", "TOKEN": "hidden-token"})["passed"] == 1
    assert reasons(await replayed(workspace)) == [("web", "input.rejected")]


async def test_results_are_taken_by_unit_and_by_pass(workspace):
    def nodes(check):
        return {
            "left": LOG | {"from": "input"},
            "right": LOG | {"from": "input"},
            "ask": FETCH | {"from": ["left", "right"]},
            "note": check | {"loop": {"back_to": "ask", "until": "meta.iteration == 1", "max": 3}},
        }

    note = {"tap": "log", "with": {"message": "${[meta.branch, meta.iteration, data]}"}}
    await deliver(define(workspace, nodes=nodes(note)), 0, **counting())
    logged = [e[2]["message"] for n in (2, 3) for e in workspace.events(n) if e[0] == "log"]
    seen = [json.loads(text) for text in logged if text.startswith("[")]
    assert sorted(data for *_, data in seen) == [1, 2, 3, 4]
    as_then = " || ".join(
        f"meta.branch == '{b}' && meta.iteration == {i} && data == {data}" for b, i, data in seen
    )
    found = await replayed(workspace, nodes=nodes(mapped(f"${{{as_then} ? data : lower(0)}}")))
    assert [(p["outcome"], p["writes"], p["stubbed"]) for p in found["packets"]] == [
        ("passed", 2, 4)
    ]


async def test_a_result_follows_its_unit_into_a_new_fan_out_but_answers_once(workspace):
    await deliver(define(workspace, nodes={"ask": FETCH}), 0, **counting())
    beside = {"audit": LOG | {"from": "input"}, "ask": FETCH | {"from": "input"}}
    found = await replayed(workspace, nodes=beside, output=to_file() | {"from": ["ask", "audit"]})
    assert found["passed"] == 1
    twice = {"audit": LOG | {"from": "input"}, "ask": FETCH | {"from": ["input", "audit"]}}
    assert reasons(await replayed(workspace, nodes=twice)) == [("ask", "unverifiable")]


async def test_a_rerun_replaces_the_results_from_its_step_on(workspace):
    nodes = {"a": FETCH, "first": {"filter": "data == 1"}, "b": FETCH}
    async with define(workspace, nodes=nodes).running(**counting()) as live:
        id = await live.push(-1)
        await settled(workspace)
        await live.do("rerun", ids=[id], from_="b")
        await settled(workspace)
    input = PUSH | {"validate": ["data == -1"]}
    found = await replayed(workspace, input=input, nodes=nodes, output=requiring("data == 3"))
    assert found["passed"] == 1


async def test_a_dead_letter_that_was_replayed_out_of_its_loop_passes(workspace):
    loop = {"back_to": "ask", "until": "data == 4", "max": 2}
    nodes = {"ask": FETCH, "again": LOG | {"loop": loop}}
    async with define(workspace, nodes=nodes).running(**counting()) as live:
        id = await live.push(0)
        await until(lambda: workspace.states() == ["dead_lettered"])
        assert (await replayed(workspace, nodes=nodes))["replayed"] == 0
        await live.do("replay", ids=[id])
        await until(lambda: workspace.states() == ["delivered"])
    assert (await replayed(workspace, nodes=nodes))["passed"] == 1


async def test_a_recorded_answer_must_fit_the_new_schema(workspace):
    await deliver(define(workspace, nodes={"ask": FETCH}), 0, **counting())
    as_agent = "update versions set plan = json_set(plan, '$.definition.nodes.ask.agent', 'codex')"
    workspace.query(as_agent, db=workspace.journal)
    settings = {"prompt": "?", "schema": "s.json", "model": "sonnet"}
    ask = {"agent": "claude_code", "with": settings, "on_error": {"retry": 3}}
    for type, expected in ("number", []), ("string", [("ask", "agent.schema")]):
        (workspace.folder / "s.json").write_text(json.dumps({"type": type}))
        assert reasons(await replayed(workspace, nodes={"ask": ask})) == expected


async def test_cleared_packets_are_skipped_and_older_ones_take_their_place(workspace):
    ids = await deliver(define(workspace), *range(150))
    workspace.query("update steps set payloads = null where unit > 140", db=workspace.journal)
    found = await replayed(workspace, last=130)
    assert (found["replayed"], found["skipped"]) == (130, 10)
    assert [each["packet_id"] for each in found["packets"]] == ids[139:9:-1]


async def test_javascript_runs_and_a_rescue_passes_only_where_it_was_needed_before(workspace):
    module = workspace.folder / "f.js"
    code = "export const f = n => { if (%s) throw Error('no'); return n };"
    code += "export const mend = () => ({data: 9})"
    node = {"transform": "fn.f", "on_error": {"rules": [{"use": "fn.mend"}]}}
    keys = {"fn": "./f.js", "nodes": {"f": node}}
    module.write_text(code % "n == 1")
    await deliver(define(workspace, **keys), 0, 1, 2)
    module.write_text(code % "n > 0")
    packets = verify(workspace)["packets"]
    assert [(each["outcome"], "warnings" in each) for each in packets] == [
        ("diverged", False),
        ("passed", True),
        ("passed", False),
    ]


async def test_python_never_runs_and_its_results_come_from_the_trail(workspace):
    module = workspace.folder / "f.py"
    code = "def f(data, meta): return data + 1\ndef mend(error, data, meta): return {'data': 7}\n"
    mended = BROKEN | {"on_error": {"rules": [{"use": "fn.mend"}]}}
    nodes = {"f": {"transform": "fn.f"}, "is_two": {"filter": "data == 2"}, "m": mended}
    module.write_text(code)
    await deliver(define(workspace, fn="./f.py", nodes=nodes), 1)

    module.write_text(f"open({str(workspace.folder / 'ran')!r}, 'w')\n{code}")
    define(workspace, fn="./f.py", nodes=nodes, output=requiring("data == 7"))
    assert verify(workspace)["passed"] == 1
    define(workspace, fn="./f.py", nodes={"other": mended})
    assert reasons(verify(workspace)) == [("other", "node.failed")]
    assert not (workspace.folder / "ran").exists()


async def test_no_secret_reaches_a_function_or_the_report(workspace):
    environ = {"LONG": "a-long-secret", "SHORT": "pin42"}
    secrets = {"long": "env:LONG", "short": "env:SHORT"}
    await deliver(define(workspace, secrets=secrets), [*environ.values()], environ=environ)
    (workspace.folder / "f.js").write_text(
        "export function f(data) { throw Error(data[0].length + ' ' + data + '.'.repeat(900)) }"
    )
    define(workspace, secrets=secrets, fn="./f.js", nodes={"f": {"transform": "fn.f"}})
    (packet,) = verify(workspace, mask=Masker(environ.items()).mask)["packets"]
    assert packet["reasons"][0]["message"] == "3 ***,***".ljust(499, ".") + "…"
    assert packet["warnings"][0]["code"] == "secret.hidden"


async def test_a_run_that_cannot_finish_gives_no_report(workspace):
    await deliver(define(workspace), 0)
    define(workspace, fn="./f.js", nodes={"f": {"transform": "fn.f"}})
    for code, limits, expected in [
        ("throw Error('at load'); export const f = n => n", {}, "function"),
        ("export function f() { for (;;); }", {"seconds": 1}, "timeout"),
        ("export const f = n => n", {"answer_bytes": 10}, "too_large"),
        ("export const f = n => n", {"memory_bytes": 1}, "unavailable"),
    ]:
        (workspace.folder / "f.js").write_text(code)
        with pytest.raises(PipoError) as raised:
            verify(workspace, limits=Limits(**{"seconds": 60, "answer_bytes": 9999} | limits))
        assert raised.value.code == expected
    workspace.journal.write_bytes(b"not a database" * 100)
    with pytest.raises(PipoError, match="damaged"):
        verify(workspace)
