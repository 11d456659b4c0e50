import json
import os
import shutil
import signal
import socket
import sqlite3
from contextlib import closing, contextmanager
from importlib import metadata
from types import SimpleNamespace

import psutil
import pytest
import trio

from pipo_cli.doctor.examination import examine
from pipo_cli.doctor.subject import Subject
from pipo_engine.presence import find_engine
from pipo_runner.config.loading import load_bots
from pipo_runner.home import Home
from pipo_runner.secrets.providers import files
from tests.support.engine import free_port, kill
from tests.support.process import pipo_run, wait_for
from tests.support.systemd import Systemd
from tests.support.workspace import http

SECRET = "hunter2-hunter2"
_OF_THIS_MACHINE = ("ok", "home_in_memory", "disk_low")


def found(site, **environ):
    """What is not fine, by code and then pipeline."""
    findings = [each for _, each in examine(Subject(site.at, {"PATH": os.defpath} | environ))]
    assert SECRET not in repr(findings)
    amiss = [each for each in findings if each.code not in _OF_THIS_MACHINE]
    assert all(each.fix for each in amiss)
    return {" ".join(filter(None, (each.code, each.pipeline))): each for each in amiss}


def bots_with(**bot):
    return json.dumps({"telegram": {"bots": {"main": bot}}})


def levels(findings):
    return {key: each.level for key, each in findings.items()}


def run_once(site, packets=0, *, listen=0, environ=(), **definition):
    """Leave a stopped pipeline in the home."""

    async def run():
        async with site.running(
            listen=listen, environ={"PATH": os.defpath, **dict(environ)}
        ) as live:
            await live.offer([{"n": n} for n in range(packets)])

    site.define(**definition)
    trio.run(run)


def change_journal(site, sql, name="test"):
    with closing(sqlite3.connect(site.at.journal_of(name))) as db:
        db.executescript(sql)


@contextmanager
def suspended(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def test_warnings_pass_problems_fail_and_nothing_changes(site):
    def contents():
        paths = (p for p in site.home.rglob("*") if p.is_file())
        return {p: p.read_bytes() for p in paths if not p.name.endswith(("-wal", "-shm"))}

    run_once(site, 3)
    assert found(site) == {}
    site.file.unlink()
    before = contents()
    done = site.pipo("doctor")
    assert done.returncode == 0
    assert f"warning  pipelines  test: {site.file} is gone" in done.stdout
    assert "fix: put it back" in done.stdout
    assert contents() == before
    assert not find_engine(site.at)

    (site.home / "config.yaml").write_text("engine: {listen: many}")
    done = site.pipo("doctor", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["ok"], report["problems"]) == (1, False, 1)


def test_a_home_that_is_not_there_is_not_made(tmp_path):
    site = SimpleNamespace(at=Home(str(tmp_path / "new")))
    assert found(site) == {}
    assert not list(tmp_path.iterdir())
    (tmp_path / "new").touch()
    assert found(site)["home_unusable"].level == "problem"


@pytest.mark.parametrize(
    ("file", "content", "mode", "code"),
    [
        ("config.yaml", f"engine: {{metrics_token: {SECRET}}}", 0o644, "config_invalid"),
        ("config.yaml", "engine: {public_url: 'https://a.example'}", 0o644, "no_owner"),
        ("config.yaml", "agents: {claude_api: {api_key: 'env:NO'}}", 0o644, "variable_missing"),
        ("bots.json", f'{{"telegram": {SECRET}', 0o600, "bots_invalid"),
        ("bots.json", bots_with(token="file:no"), 0o600, "secret_unreadable"),
        ("bots.json", bots_with(token=f"1:{SECRET}"), 0o644, "not_private"),
        ("owner.json", "{}", 0o600, "owner_damaged"),
        ("sessions.json", "", 0o600, "owner_damaged"),
        ("engine.key", "short", 0o600, "key_unusable"),
        ("engine.key", SECRET * 3, 0o640, "not_private"),
        ("service.env", f"A={SECRET}", 0o604, "not_private"),
        ("service.json", "{}", 0o644, "marker_stale"),
    ],
)
def test_a_file_of_the_home(site, file, content, mode, code):
    (site.home / file).write_text(content)
    (site.home / file).chmod(mode)
    assert list(found(site)) == [code]


def test_folders_that_others_can_reach(site):
    run_once(site)
    site.journal.parent.chmod(0o755)
    assert found(site)["not_private"].fix == f"chmod go= {site.journal.parent}"
    site.journal.parent.chmod(0o700)
    site.home.chmod(0o777)
    assert found(site)["not_private"].fix == f"chmod o-w {site.home}"
    if os.geteuid() == 0:
        os.chown(site.journal.parent, 12345, -1)
        assert "wrong_owner" in found(site)


@pytest.mark.parametrize(
    ("kind", "free", "expected"),
    [
        ("ext4", 1 << 40, {}),
        ("nfs4", 1 << 29, {"home_remote": "problem", "disk_low": "warning"}),
        ("tmpfs", 1 << 20, {"home_in_memory": "warning", "disk_low": "problem"}),
    ],
)
def test_the_disk(site, monkeypatch, kind, free, expected):
    """A test cannot mount one, so the system's answers are replaced."""
    mounts = {"/": "cifs", site.at.path: kind, site.at.path + "-other": "cifs"}
    partitions = [SimpleNamespace(mountpoint=at, fstype=kind) for at, kind in mounts.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: partitions)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
    findings = examine(Subject(site.at, {}))
    assert {each.code: each.level for _, each in findings if each.fix} == expected


def test_each_damaged_journal_is_named_and_hides_nothing_else(site):
    run_once(site, 20)
    for name in ("garbage", "newer", "index", "counters", "plan"):
        shutil.copytree(site.journal.parent, site.at.folder_of(name))
    (site.home / "pipelines/garbage/journal.db").write_bytes(b"x" * 9000)
    change_journal(site, "pragma user_version = 99", "newer")
    change_journal(site, "update counts set units = units + 1", "counters")
    change_journal(site, "update versions set plan = '{'", "plan")
    change_journal(
        site,
        "pragma writable_schema = on; update sqlite_schema "
        "set sql = replace(sql, '(id)', '(source)') where name = 'units_by_id'",
        "index",
    )
    site.file.unlink()
    findings = found(site)
    assert [key for key, each in findings.items() if each.level == "problem"] == [
        "journal_miscounted counters",
        "journal_unusable garbage",
        "journal_unusable index",
        "journal_unusable newer",
        "journal_unusable plan",
    ]
    assert "units_by_id" in findings["journal_unusable index"].message
    assert findings["journal_unusable newer"].fix == "upgrade Pipo"
    assert "file_gone test" in findings


def test_a_file_that_no_longer_holds_its_pipeline(site):
    run_once(site)
    site.define(name="other")
    assert "now holds the pipeline 'other'" in found(site)["file_invalid test"].message
    site.file.write_text("pipo: 1")
    assert "has errors" in found(site)["file_invalid test"].message


def test_ports_that_are_taken_or_wanted_twice(site):
    port = free_port()
    run_once(site, input=http(listen=port), listen=None)
    site.configure(listen=port)
    assert levels(found(site)) == {"port_shared": "warning"}
    with socket.create_server(("127.0.0.1", port)):
        findings = found(site)
    assert findings["port_taken"].level == "problem"
    assert f"(process {os.getpid()}) holds it" in findings["port_taken test"].message


def test_secrets_of_the_stored_version(site, monkeypatch):
    (file := site.folder / "token").write_text(SECRET)
    run_once(site, secrets={"a": "env:A", "b": "file:token"}, environ={"A": SECRET})
    site.define()
    assert found(site, A=SECRET) == {}
    assert levels(found(site, A="")) == {"secret_empty test": "warning"}
    assert "this shell's environment" in found(site)["variable_missing test"].message
    file.unlink()
    os.mkfifo(file)
    monkeypatch.setattr(files, "TIMEOUT_S", 0.05)
    assert "no answer" in found(site, A=SECRET)["secret_unreadable test"].message
    os.close(os.open(file, os.O_WRONLY))


def test_programs_and_agents(site, tmp_path):
    (folder := tmp_path / "bin").mkdir()
    for name in ("op", "tool", "claude"):
        (folder / name).write_text("""#!/bin/sh\nprintf '{"loggedIn": true}'\n""")
        (folder / name).chmod(0o755)
    (site.folder / "schema.json").write_text('{"type": "object"}')
    asking = {"prompt": "Hello", "schema": "schema.json"}
    nodes = {
        "tool": {"tap": "exec", "with": {"command": "tool"}},
        "coder": {"agent": "claude_code", "with": asking},
        "api": {"agent": "claude_api", "with": asking | {"model": "claude-haiku-4-5"}},
    }
    environ = {"PATH": str(folder), "ANTHROPIC_API_KEY": SECRET}
    run_once(site, nodes=nodes, secrets={"a": "op://v/i/f"}, environ=environ)
    assert found(site, **environ) == {}
    assert "ANTHROPIC_API_KEY" in found(site, PATH=str(folder))["variable_missing test"].message
    for name, code in (
        ("op", "secret_unreadable"),
        ("tool", "program_missing"),
        ("claude", "program_missing"),
    ):
        (folder / name).chmod(0o644)
        (finding,) = found(site, **environ).values()
        assert (finding.code, name in finding.message) == (code, True)
        (folder / name).chmod(0o755)
    (site.home / "config.yaml").write_text("agents: {claude_code: {command: ./mine}}")
    assert (
        f"{site.home}/mine does not exist" in found(site, **environ)["program_missing test"].message
    )


def test_a_bot_that_is_gone(site):
    bots = site.home / "bots.json"
    bots.write_text(bots_with(token="1:a", api=f"http://127.0.0.1:{free_port()}"))
    site.define(output={"to": "telegram", "with": {"bot": "main", "chat_id": 1, "text": "a"}})

    async def run():
        async with site.running(bots=load_bots(site.at)):
            pass

    trio.run(run)
    bots.unlink()
    assert list(found(site)) == ["bot_missing test"]


def test_a_live_engine_and_what_goes_wrong_around_it(site, tmp_path, monkeypatch):
    monkeypatch.setattr("pipo_cli.doctor.engine._PATIENCE_S", 0.1)
    site.configure(env_allow=["A"], restart={"max_restarts": 0})
    site.define(secrets={"a": "env:A"}, env=["A"])
    (older := tmp_path / "packages" / "pipo_pipelines-0.dist-info").mkdir(parents=True)
    (older / "METADATA").write_text("Name: pipo-pipelines\nVersion: 0.0.0\n")
    with site.pipod(A=SECRET, PYTHONPATH=str(older.parent)) as engine:
        site.ask("start_file", file=str(site.file))
        with suspended(engine.pid):
            assert "engine_unreachable" in found(site)
        monkeypatch.undo()
        assert levels(found(site)) == {"no_service": "warning"}  # the engine has A; we have not

        with monkeypatch.context() as patch, suspended(site.pid_of()):
            patch.setattr("pipo_cli.doctor.pipelines._PATIENCE_S", 0.1)
            assert "runner_unreachable test" in found(site)

        shutil.rmtree(older)
        site.configure(listen=free_port())
        findings = found(site)
        assert metadata.version("pipo-pipelines") in findings["engine_outdated"].message
        assert findings["variable_barred test"].level == "problem"
        assert "port_differs" in findings

        site.configure(env_allow=["A"])
        site.ask("start_file", file=site.write("other"))
        kill(site.pid_of())
        assert "`pipo logs test`" in found(site)["not_running test"].fix
    findings = found(site)
    assert "`pipo engine start`" in findings["not_running test"].fix
    assert findings["variable_missing test"].level == "problem"
    assert "unsupervised other" in findings


def test_a_runner_that_was_killed_in_its_terminal(site):
    with pipo_run(site.define()):
        wait_for(site.pid_of)
        assert found(site) == {}
    assert levels(found(site)) == {"runner_stale test": "warning"}


def test_a_halt_and_an_input_that_nothing_can_reach(site):
    failing = {"transform": "map", "with": {"data": "${iso(data.no)}"}}
    site.configure(listen=None)
    site.define(nodes={"step": failing | {"on_error": {"then": "halt"}}})
    with site.pipod("--listen=0"):
        site.ask("start_file", file=str(site.file))
        site.ask("ask", name="test", op="push", args={"data": {}})
        wait_for(lambda: not site.pid_of())
    with site.pipod():
        assert levels(found(site)) == {"halted test": "problem", "no_gateway test": "warning"}


def test_a_check_that_breaks_hides_no_other(site):
    (site.home / "pipelines").touch()
    (site.home / "bots.json").write_text("[")
    findings = found(site)
    (site.home / "pipelines").unlink()
    assert {"check_failed", "bots_invalid"} <= findings.keys()


def test_a_service(site, tmp_path, monkeypatch):
    systemd = Systemd(tmp_path)
    monkeypatch.setenv("PATH", systemd.env["PATH"])
    run_once(site, secrets={"a": "env:A"}, environ={"A": SECRET})
    done = site.pipo("service", "install", "--user", "--listen", free_port(), **systemd.env)
    assert done.returncode == 0, done.stderr
    site.configure(listen=None)
    (finding,) = found(site, A=SECRET).values()
    assert "not set in the service's environment" in finding.message
    assert "service.env" in finding.fix

    (site.home / "service.env").write_text(f"A={SECRET}\nexport B={SECRET}\n")
    assert list(found(site)) == ["variable_ignored", "variables_changed"]

    monkeypatch.setattr("keyring.get_keyring", lambda: SimpleNamespace(get_password=lambda *_: "a"))
    site.configure(listen=None, metrics_token="keyring:a/b")
    assert "keyring_in_service" in found(site)

    (site.home / "service.env").write_bytes(b"A=\xff")
    site.configure(listen=free_port(), ttl="1h")
    systemd.do("disable", "--now")
    (systemd.root / "enable-linger").unlink()
    assert list(found(site, A=SECRET)) == [
        "service_ttl",
        "variables_unreadable",
        "service_down",
        "service_disabled",
        "not_lingering",
        "port_overridden",
    ]
    systemd.refuse("show")
    assert "service_unknown" in found(site)
