import json
import os
import pty
import subprocess

import httpx
import pytest

from pipo_engine.access.files import OwnerFiles
from pipo_engine.access.passwords import is_password
from tests.support.process import PIPO

PASSWORD = "a long password"


def owner(site, *arguments, stdin=PASSWORD + "\r\n"):
    command, env = [PIPO, "owner", *arguments], os.environ | {"PIPO_HOME": str(site.home)}
    return subprocess.run(command, input=stdin, env=env, capture_output=True, text=True, timeout=60)


def reset(site, *arguments, **stdin):
    return json.loads(
        owner(site, "reset", "--password-stdin", "--json", *arguments, **stdin).stdout
    )


def test_a_running_engine_follows_a_reset_at_once(site):
    def log_in(username, password):
        body = {"username": username, "password": password}
        return client.post("/api/auth/login", json=body).status_code

    with site.pipod() as engine, httpx.Client(base_url=engine.url, trust_env=False) as client:
        key = {"authorization": f"Bearer {(site.home / 'engine.key').read_text().strip()}"}
        assert reset(site, "--username", "ada")["created"]
        assert site.ask("owner_setup") == {"setup_code": None}
        assert log_in("ada", PASSWORD) == 200
        shown = json.loads(owner(site, "--json").stdout)
        assert (shown["mode"], shown["owner"], shown["sessions"]) == ("owner", "ada", 1)

        done = reset(site, "--username", "grace", "--rotate-key", stdin="another password")
        changes = {"created": False, "sessions_ended": 1, "key_rotated": True}
        assert done == {"ok": True, "owner": "grace", **changes}
        assert client.get("/api/engine", headers=key).status_code == 401
        assert log_in("grace", "another password") == 200


@pytest.mark.parametrize(
    ("arguments", "stdin", "status"),
    [
        ("reset --password-stdin", PASSWORD, 64),
        ("reset --username ada", PASSWORD, 64),
        ("reset --username ada hunter2", "", 64),
        ("--home elsewhere reset --username ada --password-stdin", PASSWORD, 64),
        ("reset --username a/b --password-stdin", PASSWORD, 1),
        ("reset --username ada --password-stdin", "hunter2", 1),
        ("reset --username ada --password-stdin", f"ada\n{PASSWORD}\n", 1),
    ],
)
def test_a_mistake_gets_a_hint_and_changes_nothing(site, arguments, stdin, status):
    done = owner(site, *arguments.split(), stdin=stdin)
    assert (done.returncode, "hint:" in done.stderr) == (status, True)
    assert "hunter2" not in done.stderr
    assert not (site.home / "owner.json").exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can write to another user's home")
def test_root_does_not_replace_another_users_files_with_its_own(site):
    site.at.make_run_folder()
    os.chown(site.at.run, 12345, -1)
    assert "without sudo" in owner(site, "reset", "--username", "ada", "--password-stdin").stderr
    assert not (site.home / "owner.json").exists()


def test_a_reset_is_the_way_out_of_damaged_files_and_keeps_them(site):
    for name in ("owner.json", "sessions.json"):
        (site.home / name).write_text("{")
    refused = owner(site)
    assert "owner.json is damaged" in refused.stderr
    assert "pipo owner reset --username" in refused.stderr
    assert reset(site, "--username", "ada")["ok"]
    assert [file.read_text() for file in site.home.glob("*.json.damaged")] == ["{", "{"]
    assert ["owner", "ada"] in map(str.split, owner(site).stdout.splitlines())


@pytest.mark.parametrize("again", [PASSWORD, "a mistyped password"])
def test_a_terminal_is_asked_twice_and_shows_nothing(site, again):
    keyboard, device = pty.openpty()
    command = [PIPO, "owner", "reset", "--username", "ada", "--home", site.home]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    with subprocess.Popen(command, start_new_session=True, **streams) as process:
        try:
            shown = b""
            for prompt, typed in [(b"ada:", PASSWORD), (b"Again:", again)]:
                while prompt not in shown:
                    shown += os.read(keyboard, 4096)
                os.write(keyboard, f"{typed}\n".encode())
            process.wait(60)
            shown += os.read(keyboard, 4096)
        finally:
            process.kill()
            os.close(keyboard)
            os.close(device)
    assert PASSWORD.encode() not in shown
    made = OwnerFiles(site.at).owner.read()
    assert is_password(PASSWORD, made.password_hash) if again == PASSWORD else made is None
