import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest

from pipo_cli.approved import only_if_approved
from pipo_cli.discovery import find_pipeline
from pipo_cli.engine.checking import require_sensible
from pipo_lang.errors import PipoError
from tests.support.authoring import desk_at, source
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


def test_all_of_every_file_is_shown(site):
    files = {
        "long.txt": "x\n" * 40_000 + "the end",
        "a.js": "let \u3164 = 'a\u200b\u200f\U000e0041'\r\n\tplain é",
        "b.sh": "ls \r# ; rm x",
    }
    site.configure(workspace=str(site.folder))
    with site.pipod():
        text = source(path="out\u200b.jsonl")
        site.ask("create_pipeline", pipeline="orders", source=text, files=files, by="bot")
        shown = site.pipo("approvals", "show", "orders").stdout
        assert str(site.folder / "orders") in site.pipo("approvals").stdout
    assert "40001 | the end" in shown
    assert "1 | let \\u3164 = 'a\\u200b\\u200f\\U000e0041'\n    2 | \tplain é\n" in shown
    assert "1 | ls \\r\n    2 | # ; rm x" in shown
    assert r"enforced  out\u200b.jsonl" in shown
    warned = [line.split()[1] for line in shown.splitlines() if line.startswith("warning")]
    assert warned == ["a.js", "b.sh"]


def test_no_command_runs_what_nobody_has_approved(site):
    proof, folder = site.home.parent / "ran", site.folder / "orders"
    module = f"open({str(proof)!r}, 'w').close()\ndef f(data, meta): return data\n"
    files = {"m.py": f"import colorsys\n{module}", "fixtures/a.json": "{}"}

    def refusal(*arguments):
        return json.loads(site.pipo(*arguments, "--json").stdout).get("code")

    site.configure(workspace=str(site.folder))
    with site.pipod():
        site.ask(
            "create_pipeline", pipeline="orders", source=source(fn="m.py"), files=files, by="b"
        )
        (site.folder / "link.pipo").symlink_to(folder / "orders.pipo")
        assert refusal("test", "orders") == refusal("apply", "link.pipo") == "approval_pending"
        assert "pipo approvals approve orders" in site.pipo("run", "orders").stderr
        assert not proof.exists()

        site.ask("approve", name="orders", hash=site.ask("approval", name="orders")["current_hash"])
        (folder / "m.py").write_text(f"{files['m.py']}# my edit\n")
        (folder / "colorsys.py").write_text("raise SystemExit('from a packet')")
        assert site.pipo("test", "orders").returncode == 0
        assert proof.exists()
        site.ask("reject", name="orders")
        assert refusal("test", "orders") == "approval_rejected"


async def test_a_rewrite_while_a_command_compiles_is_refused(site):
    async with desk_at(site) as desk:
        file = (await desk.create())["file"]
        await desk.approve()
        with pytest.raises(PipoError, match="meanwhile"), only_if_approved(file, site.at):
            await desk.create(path="swapped.jsonl")


def test_an_agents_folder_does_not_take_the_place_of_a_humans_pipeline(site):
    own, moved = site.write("orders"), str(site.folder / "mine.pipo")
    site.configure(workspace=str(site.folder))
    with site.pipod():
        site.ask("create_pipeline", pipeline="orders", source=source(), by="bot")
        assert find_pipeline(str(site.folder / "orders")) == own
        os.rename(own, moved)
        site.ask("start_file", file=moved)
        site.ask("stop", name="orders")
        assert site.pipo("start", "orders").returncode == 0
        assert site.ask("stop", name="orders")["file"] == moved


def test_the_doctor_reads_the_grants(site):
    file = site.home / "mcp-grants.json"
    file.write_text("{")
    file.chmod(0o644)
    said = site.pipo("doctor", "--json").stdout
    assert "grants_damaged" in said
    assert f"chmod go= {file}" in said


@pytest.mark.parametrize("op", ["approval", "mcp_grants"])
def test_an_engine_is_started_for_what_needs_no_journal(site, op):
    require_sensible(site.at, op, {"name": "orders"})
