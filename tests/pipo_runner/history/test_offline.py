import json
import subprocess
import sys

import pytest

from pipo_lang.errors import PipoError
from pipo_runner.history import answer_offline
from pipo_runner.home import Home
from pipo_runner.operations import results

FAILING = {"transform": "map", "with": {"data": {"at": "${iso(data.missing)}"}}}


def ask(workspace, op, environ=None, **args):
    return answer_offline(Home.at(str(workspace.home)), "test", op, args, environ or {})


async def test_a_status_at_rest_has_the_figures_and_the_pause(workspace):
    await workspace.define(nodes={"keep": {"filter": "true"}}).deliver({"n": 1})
    async with workspace.running() as live:
        await live.do("pause", reason="lunch")
    before = workspace.journal.read_bytes()

    status = ask(workspace, "status")
    assert status.keys() == results.Status.__required_keys__
    assert (status["state"], status["paused_reason"], status["version"]) == ("stopped", "lunch", 1)
    assert status["stats"]["delivered"] == status["stats"]["latency"]["keep"]["count"] == 1
    assert status["last_seq"] == ask(workspace, "events")["events"][-1]["seq"]
    assert workspace.journal.read_bytes() == before


async def test_a_halted_pipeline_has_failed(workspace):
    await workspace.define(nodes={"bad": {**FAILING, "on_error": {"then": "halt"}}}).deliver({})
    assert ask(workspace, "status")["state"] == "failed"


@pytest.mark.parametrize("secret", ["1", '"', "a", "p@ss", "12345678", "nine-letters", 'p@ss/w"d'])
async def test_no_secret_shows_and_none_mangles_the_answer(workspace, secret):
    environ = {"KEY": secret}
    data = {"text": f"<{secret}>", secret: True, "line": "\nine-letters", "number": 12345678}
    workspace.define(secrets={"key": "env:KEY"}, nodes={"bad": FAILING})
    (id,) = await workspace.deliver(data, environ=environ)

    trace = ask(workspace, "packet", environ, id=id)
    packet = trace["packet"]
    assert (packet["packet_id"], packet["state"], packet["version"]) == (id, "dead_lettered", 1)
    assert (packet["error"]["code"], packet["error"]["node"]) == ("node.failed", "bad")
    assert (packet["data"]["text"], packet["data"]["***"]) == ("<***>", True)
    assert len(secret) < 4 or json.dumps(secret)[1:-1] not in json.dumps(trace)


async def test_payloads_are_withheld_if_a_secret_of_any_version_cannot_be_read(workspace):
    shape = {"transform": "map", "with": {"data": {"pin": "${data.pin}", "p1n": 1}}}
    workspace.define(secrets={"pin": "env:PIN"}, nodes={"shape": shape})
    (id,) = await workspace.deliver({"pin": "p1n"}, environ={"PIN": "p1n"})
    await workspace.define().deliver()

    trace = ask(workspace, "packet", id=id)
    assert "PIN is not set" in trace["withheld"]
    assert (
        trace["packet"]["data"] == trace["packet"]["result"] == f"[withheld: {trace['withheld']}]"
    )
    assert trace["steps"][1]["changed"]
    assert "p1n" not in json.dumps(trace)


async def test_a_source_that_may_hold_such_a_secret_is_withheld_too(workspace):
    workspace.define(secrets={"pin": "env:PIN"})
    async with workspace.running(environ={"PIN": "p1n"}) as live:
        await live.accept({"n": 1})
        await live.do("push", data={"n": 2}, source="https://example.com/?pin=p1n")

    def sources(environ):
        return [each["source"] for each in ask(workspace, "packets", environ)["packets"]]

    assert sources({"PIN": "p1n"}) == ["https://example.com/?pin=***", "127.0.0.1"]
    assert [source[:10] for source in sources({})] == ["[withheld:", "127.0.0.1"]


async def test_a_secret_in_a_file_is_read_from_the_pipelines_folder(workspace):
    (workspace.folder / "pin").write_text("p1n")
    (id,) = await workspace.define(secrets={"pin": "file:pin"}).deliver({"pin": "p1n"})
    assert ask(workspace, "packet", id=id)["packet"]["data"] == {"pin": "***"}


def test_a_missing_journal_is_not_made(workspace):
    with pytest.raises(PipoError) as refusal:
        ask(workspace, "status")
    assert (refusal.value.code, workspace.home.exists()) == ("not_found", False)


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda whole: whole[: len(whole) // 2], "damaged"),
        (lambda whole: b"no database at all" * 100, "damaged"),
        (lambda whole: whole[:60] + (99).to_bytes(4) + whole[64:], "format 99"),
    ],
)
async def test_a_damaged_or_newer_journal_is_refused_and_left_alone(workspace, spoil, complaint):
    await workspace.define().deliver({"n": 1})
    workspace.journal.write_bytes(spoilt := spoil(workspace.journal.read_bytes()))
    with pytest.raises(PipoError, match=complaint):
        ask(workspace, "packets")
    assert workspace.journal.read_bytes() == spoilt


async def test_what_needs_a_runner_is_refused(workspace):
    await workspace.define().deliver()
    with pytest.raises(PipoError, match="not running"):
        ask(workspace, "pause")


def test_it_loads_no_event_loop():
    code = "from pipo_runner.history import *; import sys; sys.exit('trio' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)
