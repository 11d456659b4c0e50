import json
import re
import signal
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
import trio

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.program import Exit
from pipo_connectors.command.input import CommandInput
from pipo_connectors.command.manifest import CommandSettings
from pipo_lang.errors import PipoError
from tests.support.process import pipo_run, wait_for
from tests.support.programs import ENVIRON, living, pids_in, sh
from tests.support.workspace import http, to_file, until


def command(script, **settings):
    return {"via": "command", "with": sh(script, **{"restart": "never"} | settings)}


def delivered(workspace):
    return [json.loads(line)["data"] for line in workspace.text().split("\n")[:-1]]


async def run_through(workspace, input, **keys):
    workspace.define(input=input, output=to_file(), **keys)
    async with workspace.running(environ=ENVIRON):
        await until(lambda: "it stays stopped" in workspace.log())
    return delivered(workspace)


async def test_lines_are_split_only_at_their_ends_whatever_the_bytes(workspace):
    script = r"""printf '\357\273\277one\r\na\342\200\250b\n\ncaf\351 open\n\303'
        until [ -s out.txt ]; do sleep 0.01; done; printf '\251\nlast'"""
    lines = ["one", "a\u2028b", "", "caf\ufffd open", "é", "last"]
    assert await run_through(workspace, command(script)) == [{"line": line} for line in lines]


async def test_a_line_that_is_not_json_is_logged_and_passed_over(workspace):
    input = command(r"""printf '{"a":1}\n\noops\n[9007199254740993]\n'""", parse="json")
    assert await run_through(workspace, input) == [{"a": 1}, [2**53 + 1]]
    assert len(re.findall("WARN.*not JSON", workspace.log())) == 1


async def test_cwd_env_and_meta(workspace):
    (workspace.folder / "sub").mkdir()
    input = command('echo "$(basename "$PWD") $WHO"', cwd="sub", env={"WHO": "me"})
    shown = {"transform": "map", "with": {"data": "${data.line} ${meta.trigger} ${meta.source}"}}
    assert await run_through(workspace, input, nodes={"shown": shown}) == ["sub me command sh"]


async def test_stderr_and_the_exit_are_logged(workspace):
    await run_through(workspace, command("echo ok; echo first >&2; printf last >&2; exit 3"))
    assert re.findall(r"(WARN|ERROR) +\[test\] input: ([^;\n]*)", workspace.log()) == [
        ("WARN", "first"),
        ("WARN", "last"),
        ("ERROR", "sh exited with code 3: last"),
    ]
    assert "pipeline.input_failed" in [event[0] for event in workspace.events(None)]


async def test_a_flood_on_stderr_is_counted_instead_of_logged(workspace):
    await run_through(workspace, command("echo ok; seq 50000 >&2; exit 1"))
    logged = re.findall(r"input: \d+\n", workspace.log())
    counted = re.findall(r"([\d,]+) more lines", workspace.log())
    assert counted
    assert len(logged) + sum(int(count.replace(",", "")) for count in counted) == 50_000
    assert "code 1: 50000" in workspace.log()


async def test_half_a_line_from_a_killed_program_is_no_packet(workspace):
    input = command(r"printf 'whole\nhal'; kill -9 $$")
    assert await run_through(workspace, input) == [{"line": "whole"}]
    assert "in the middle of a line" in workspace.log()


@pytest.mark.parametrize(
    ("settings", "said"),
    [({"command": "no-such-program"}, "not on PATH"), (sh("", cwd="gone"), "gone does not exist")],
)
def test_a_missing_program_or_folder_refuses_the_start(workspace, settings, said):
    workspace.define(input={"via": "command", "with": settings})
    with pytest.raises(PipoError, match=said), workspace.assembled(environ=ENVIRON):
        pass


async def test_a_full_buffer_holds_the_program_back_and_loses_nothing(workspace):
    script = "until [ -e go ]; do sleep 0.01; done; seq -f %01000.0f 600; touch done"
    workspace.define(input=command(script), output=to_file(), buffer={"max": 50})
    async with workspace.running(environ=ENVIRON) as live:
        await live.do("pause")
        (workspace.folder / "go").touch()
        await until(lambda: len(workspace.states()) == 50)
        assert not (workspace.folder / "done").exists()
        await live.do("resume")
        await until(lambda: "it stays stopped" in workspace.log())
    assert [int(data["line"]) for data in delivered(workspace)] == list(range(1, 601))


async def test_lines_that_a_drain_leaves_come_once_at_the_next_starts(workspace):
    script = """[ -e pids ] && exit; echo $$ > pids
        trap 'echo 901; printf 90; exit' TERM; sleep 60 & seq 900; wait"""
    workspace.define(input=command(script), output=to_file(), lifetime={"max_packets": 300})
    with workspace.assembled(environ=ENVIRON) as runner:
        await runner.run()
    assert living(pids_in(workspace.folder / "pids")) == []
    workspace.define(input=command(script), output=to_file(), lifetime={"max_packets": 500})
    with workspace.assembled(environ=ENVIRON) as runner:
        await runner.run()
    assert len(delivered(workspace)) < 901
    for _ in range(2):
        workspace.log_file.unlink()
        lines = await run_through(workspace, command(script))
        assert [int(data["line"]) for data in lines] == list(range(1, 902))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_the_runner(workspace, number):
    script = "timeout 60 sh -c 'echo $$ >> pids; exec sleep 60' & echo $$ $! >> pids; echo; wait"
    workspace.define(inputs={"web": http(), "lines": command(script)})
    pids = workspace.folder / "pids"
    with pipo_run(workspace) as runner:
        wait_for(lambda: len(pids_in(pids)) == 3 and workspace.states())
        assert runner.end(number) == (0 if number == signal.SIGTERM else -number)
        wait_for(lambda: not living(pids_in(pids)))


async def starts_of(restart, runs):
    """The seconds at which a program starts, given how long each run lasts and its exit code."""
    starts, coming = [], iter(runs)

    async def nothing(*_):
        return {}

    @asynccontextmanager
    async def start(invocation, on_stderr):
        starts.append(trio.current_time())
        seconds, code = next(coming, (float("inf"), 0))

        async def wait():
            await trio.sleep(seconds)
            return Exit(code)

        yield SimpleNamespace(read=nothing, wait=wait, unread=b"")

    input = CommandInput(
        CommandSettings(command="job", restart=restart),
        None,
        program=SimpleNamespace(require=lambda *_, **__: None, start=start),
        intake=None,
        memory=SimpleNamespace(load=nothing),
        clock=Clock(None, None),
        trail=SimpleNamespace(log=lambda *_: None, failed=lambda _: None),
    )
    with trio.move_on_after(3600):
        await input.run()
    return starts


@pytest.mark.parametrize(
    ("restart", "runs", "starts"),
    [
        ("always", [(0, 0)] * 8, [0, 1, 3, 7, 15, 31, 63, 123, 183]),
        ("always", [(0, 1), (0, 1), (60, 1), (59, 1)], [0, 1, 3, 64, 125]),
        ("on-failure", [(0, 2), (0, -9), (0, 0)], [0, 1, 3]),
        ("never", [(0, 1)], [0]),
    ],
)
async def test_restarts_back_off_until_a_run_lasts_a_minute(autojump_clock, restart, runs, starts):
    assert await starts_of(restart, runs) == starts


@pytest.mark.parametrize(
    ("edit", "secret"),
    [({"command": "/bin/sh"}, "first-key"), ({"parse": "json"}, "first-key"), ({}, "second-key")],
)
async def test_saved_lines_outlast_an_edit_and_a_new_secret(workspace, edit, secret):
    keys = {"secrets": {"k": "env:K"}}
    input = command(r"printf '1\n2\nfirst''-key\n3\n'; sleep 60")
    workspace.define(input=input, output=to_file(), lifetime={"max_packets": 1}, **keys)
    with workspace.assembled(environ=ENVIRON | {"K": "first-key"}) as runner:
        await runner.run()
    input = command("true")
    input["with"] |= edit
    workspace.define(input=input, output=to_file(), **keys)
    async with workspace.running(environ=ENVIRON | {"K": secret}):
        await until(lambda: "it stays stopped" in workspace.log())
    lines = [data["line"] for data in delivered(workspace)]
    assert [line for line in lines if line.isdigit()] == ["1", "2", "3"]
    assert len(lines) + ("are left out: 1" in workspace.log()) == 4
    assert len(workspace.query("select * from marks", db=workspace.journal)) == 1
