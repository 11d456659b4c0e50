import os
import subprocess
import sys


def test_a_brief_round_of_each_target_breaks_no_promise(tmp_path, pytestconfig):
    """In a process of its own, for the cap on memory. Whatever it starts, it ends."""
    brief = ["--seed", "0", "--cases", "40", "--minutes", "0"]
    ran = subprocess.run(
        [sys.executable, "-m", "conformance.fuzzing", *brief],
        cwd=pytestconfig.rootpath,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert (ran.returncode, ran.stdout.count("passed 40 cases")) == (0, 5), ran.stdout + ran.stderr
