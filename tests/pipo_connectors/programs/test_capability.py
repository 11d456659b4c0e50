import os
import signal
import subprocess
import sys

import psutil
import pytest
import trio

from pipo_connectors.capabilities.program import Invocation, Orphans, Program
from pipo_connectors.capabilities.program.locating import Locator
from pipo_connectors.failures import StepError
from tests.support.programs import ENVIRON, living, pids_in, sh
from tests.support.workspace import until


def program_in(folder, commands=("sh",), beginnings=(), *, are_inherited=False):
    return Program(
        locator=Locator(
            base=str(folder), commands=commands, beginnings=beginnings, search_path=ENVIRON["PATH"]
        ),
        environ=lambda: ENVIRON,
        mask=lambda text: text.replace("hunter2-hunter2", "***"),
        orphans=Orphans(are_inherited=are_inherited),
    )


async def run(folder, script, *, timeout_ms=20_000, **options):
    return await program_in(folder).run(Invocation(**sh(script)), timeout_ms=timeout_ms, **options)


def script(path, text="#!/bin/sh\necho ran"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


@pytest.mark.parametrize(
    ("beginning", "command", "is_allowed"),
    [
        ("./tools/", "./tools/a", True),
        ("./tools/", "./tools/../other", False),
        ("./tools/.", "./tools/../other", False),
        ("./tools/", "./other", False),
        ("tool", "tools/a", False),
        ("tru", "true", True),
        ("", "./other", True),
    ],
)
def test_packet_data_only_completes_a_granted_name(tmp_path, beginning, command, is_allowed):
    script(tmp_path / "tools" / "a")
    script(tmp_path / "other")
    program = program_in(tmp_path, beginnings=[beginning])
    if is_allowed:
        assert program.run_blocking(Invocation(command=command), timeout_ms=9000).exit.code == 0
    else:
        with pytest.raises(StepError, match="may not run"):
            program.run_blocking(Invocation(command=command), timeout_ms=9000)


async def test_a_path_variable_of_the_step_does_not_choose_the_program(tmp_path):
    script(tmp_path / "sh", "#!/bin/sh\necho impostor")
    invocation = Invocation(**sh("echo real"), env={"PATH": str(tmp_path)})
    assert program_in(tmp_path).run_blocking(invocation, timeout_ms=9000).stdout == b"real\n"


async def test_large_input_and_output_flow_at_once(tmp_path):
    finished = await run(tmp_path, "cat; seq 100000 >&2", stdin=b"x" * 2**20)
    assert (len(finished.stdout), len(finished.stderr)) == (2**20, 2**18)
    assert finished.stderr.endswith(b"\n100000\n")


async def test_a_program_need_not_read_its_input(tmp_path):
    assert (await run(tmp_path, "echo ok", stdin=b"x" * 2**21)).stdout == b"ok\n"


async def test_endless_output_is_cut_off(tmp_path):
    with pytest.raises(StepError) as caught:
        await run(tmp_path, "echo $$ > pids; exec yes")
    assert (caught.value.type, living(pids_in(tmp_path / "pids"))) == ("too_large", [])


async def test_a_secret_is_masked_before_the_last_words_are_cut(tmp_path):
    finished = await run(tmp_path, "printf 'hunter2-hunter2%0490d' 0 >&2")
    assert finished.last_words == "***" + "0" * 490


async def test_a_cancel_asks_first_and_then_kills_every_descendant(tmp_path):
    family = """
        sh -c 'trap "" TERM; echo $$ >> pids; exec sleep 60' &
        timeout 60 sh -c 'echo $$ >> pids; exec sleep 60' &
        trap 'seq 30000; touch asked; exit' TERM; echo $$ >> pids; wait"""
    async with trio.open_nursery() as nursery:
        nursery.start_soon(run, tmp_path, family)
        await until(lambda: len(pids_in(tmp_path / "pids")) == 3)
        nursery.cancel_scope.cancel()
    assert (tmp_path / "asked").exists()
    assert living(pids_in(tmp_path / "pids")) == []


async def test_what_a_program_leaves_running_is_ended_and_is_no_timeout(tmp_path):
    finished = await run(tmp_path, "sleep 60 & echo $!", timeout_ms=450)
    assert (finished.exit.code, living([int(finished.stdout)])) == (0, [])


async def test_a_daemon_that_keeps_the_pipes_does_not_hold_up_the_run(tmp_path):
    daemon = "import subprocess as s; print(s.Popen(['sleep', '60'], start_new_session=True).pid)"
    pid = int((await run(tmp_path, f'{sys.executable} -c "{daemon}"')).stdout)
    assert living([pid])
    os.kill(pid, signal.SIGKILL)


async def test_runs_leave_no_descriptor_or_child_behind(tmp_path):
    me = psutil.Process()
    before = me.num_fds(), me.children()
    await run(tmp_path, "cat", stdin=b"x")
    with pytest.raises(StepError):
        await run(tmp_path, "\0")
    with pytest.raises(StepError):
        await run(tmp_path, "sleep 60", stdin=b"x" * 2**20, timeout_ms=20)
    assert (me.num_fds(), me.children()) == before


async def test_a_scratch_folder_holds_only_its_files_and_is_removed(tmp_path):
    program = program_in(tmp_path)
    async with program.scratch({"question": b"why"}) as scratch:
        invocation = Invocation(**sh("ls; cp question answer"), cwd=scratch.path)
        assert (await program.run(invocation, timeout_ms=9000)).stdout == b"question\n"
        assert [await scratch.read(name) for name in ("answer", "other")] == [b"why", None]
        with pytest.raises(StepError, match="more than 2 bytes"):
            await scratch.read("answer", at_most=2)
    assert not await trio.Path(scratch.path).exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a test inherit orphans")
def test_inherited_orphans_leave_no_zombies_and_exit_codes_stay_right(tmp_path):
    done = subprocess.run(
        [sys.executable, __file__, tmp_path],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.stdout == "{7} []\n", done.stderr


async def _inherit_orphans(folder):
    import ctypes

    assert ctypes.CDLL(None).prctl(36, 1, 0, 0, 0) == 0  # PR_SET_CHILD_SUBREAPER: as PID 1 is
    program, codes = program_in(folder, are_inherited=True), set()

    async def leave_orphans():
        invocation = Invocation(**sh("(true &); (sleep 60 &); exit 7"))
        codes.add((await program.run(invocation, timeout_ms=20_000)).exit.code)

    async with trio.open_nursery() as nursery:
        for _ in range(10):
            nursery.start_soon(leave_orphans)
    print(codes, psutil.Process().children())


if __name__ == "__main__":
    trio.run(_inherit_orphans, sys.argv[1])
