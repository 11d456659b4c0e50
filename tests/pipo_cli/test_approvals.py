import json
import os
import pty
import subprocess
from contextlib import suppress

from tests.support.authoring import source
from tests.support.engine import PIPOD
from tests.support.process import PIPO


def answering(site, answer, *arguments, meanwhile=lambda: None):
    """Run a command on a terminal, and answer its question. Gives the exit code and the screen."""
    screen, device = pty.openpty()
    env = os.environ | {"PIPO_HOME": str(site.home), "PIPO_NO_ENGINE": "", "NO_COLOR": "1"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    with subprocess.Popen([PIPO, *arguments], env=env, **streams) as process:
        os.close(device)
        shown = b""
        with open(screen, "r+b", buffering=0) as terminal, suppress(OSError):  # EIO is its end
            while b"[y/N]" not in shown:
                shown += terminal.read(4096)
            meanwhile()
            terminal.write(f"{answer}\n".encode())
            while chunk := terminal.read(4096):
                shown += chunk
        return process.wait(60), shown.decode()


def test_a_human_reads_rejects_and_approves(site):
    def create(text="one\n\x1b[2Jhash: forged\n"):
        files, reason = {"notes.txt": text}, "fine\x1b[1A\nhash: forged"
        site.ask(
            "create_pipeline",
            pipeline="orders",
            source=source(),
            files=files,
            reason=reason,
            by="bot",
        )

    site.configure(workspace=str(site.folder))
    with site.pipod():
        create()
        listed = site.pipo("approvals").stdout
        assert "pending" in listed
        assert site.pipo("approvals", "approve", "orders").returncode == 64

        code, screen = answering(site, "n", "approvals", "approve", "orders")
        assert code == 1
        assert "output  enforced  out.jsonl" in screen
        assert r"2 | \x1b[2Jhash: forged" in screen
        assert "\x1b" not in screen + listed
        assert "\nhash: forged" not in screen + listed

        swap = {"meanwhile": lambda: create("swapped")}
        code, screen = answering(site, "y", "approvals", "approve", "orders", **swap)
        assert (code, "not the ones that were shown" in screen) == (1, True)
        assert answering(site, "y", "approvals", "approve", "orders")[0] == 0
        assert "rejected" in site.pipo("approvals", "reject", "orders", "--reason", "no").stdout

    # No engine is up now, and the pipeline has no journal.
    shown = site.pipo("approvals", "show", "orders").stdout.split()[-1]
    approved = site.pipo("approvals", "approve", "orders", "--hash", shown, "--start", "--json")
    assert json.loads(approved.stdout)["pipeline"]["state"] == "running"


def test_a_damaged_file_refuses_the_engine_and_shows_in_the_doctor(site):
    file = site.home / "approvals.json"
    file.write_text('{"approvals": {')
    ended = subprocess.run([PIPOD, "--home", site.home], capture_output=True, text=True, timeout=60)
    assert ended.returncode == 2
    assert f"{file} is damaged" in ended.stderr
    assert "Traceback" not in ended.stderr
    assert "approvals_damaged" in site.pipo("doctor", "--json").stdout
    assert file.read_text() == '{"approvals": {'
