import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from pipo_cli.service.environment import read_assignments
from pipo_cli.service.marker import service_of
from pipo_cli.service.unit import service_for, unit_text
from pipo_engine.presence import find_engine
from pipo_lang.errors import PipoError
from pipo_runner.home import Home
from tests.support.engine import free_port, kill
from tests.support.process import pipo, require_program, wait_for
from tests.support.systemd import Systemd


@pytest.fixture
def systemd(tmp_path):
    return Systemd(tmp_path)


@pytest.fixture
def service(site, systemd):
    def run(*words, code=0, **env):
        done = site.pipo("service", *words, "--json", **systemd.env | env)
        assert done.returncode == code, done.stdout + done.stderr
        return json.loads(done.stdout)

    return run


def test_a_service_takes_over_an_engine_and_its_pipelines(site, systemd, service):
    site.configure(idle="1s")
    config = (site.home / "config.yaml").read_bytes()
    secret = site.write("secret", secrets={"token": "env:ORDERS_TOKEN"})
    with site.pipod("--idle=1h", ORDERS_TOKEN="hunter2-hunter2") as earlier:
        site.ask("start_file", file=site.write("plain"))
        site.ask("start_file", file=site.write("loose"), detached=True)
        site.ask("start_file", file=secret)
        plain, loose = site.pid_of("plain"), site.pid_of("loose")
        done = service("install", "--user", ORDERS_TOKEN="hunter2-hunter2")
        assert earlier.wait(10) == 0

    unit, variables = done["unit"], site.home / "service.env"
    assert systemd.calls() == [
        "systemctl --user daemon-reload",
        f"systemctl --user enable {unit}",
        f"systemctl --user restart {unit}",
        f"loginctl enable-linger {os.geteuid()}",
    ]
    (warning,) = done["warnings"]
    assert "ORDERS_TOKEN, needed by secret" in warning
    assert "hunter2" not in Path(done["unit_file"]).read_text() + variables.read_text()
    assert variables.stat().st_mode & 0o777 == 0o600
    assert (site.home / "config.yaml").read_bytes() == config
    assert site.ask("engine")["idle"] == "never"
    assert wait_for(lambda: site.pid_of("plain")) != plain
    url = f"http://127.0.0.1:{done['listen']}/in/loose"
    assert httpx.post(url, json={}, trust_env=False).status_code == 202
    status = service("status")
    assert (status["state"], status["pid"]) == ("active", done["pid"])
    assert status["starts_at_boot"]

    variables.write_text("ORDERS_TOKEN='hunter2-hunter2'\n")
    systemd.do("restart", unit)
    wait_for(lambda: site.pid_of("secret") and site.pid_of("plain"))

    assert service("uninstall")["removed"]
    assert (find_engine(site.at), service_of(site.at), site.pid_of("plain")) == (None, None, None)
    assert site.pid_of("loose") == loose
    assert not list(systemd.units.iterdir())
    assert variables.exists()
    assert service("status") == {"ok": True, "installed": False}


def test_the_engine_restarts_within_the_process_that_systemd_watches(site, systemd, service):
    port = free_port()
    done = service("install", "--system", "--listen", port)
    assert (done["scope"], done["listen"]) == ("system", port)
    assert not any("--user" in call or "loginctl" in call for call in systemd.calls())
    first = find_engine(site.at).engine_id
    site.ask("restart_engine")
    engine = wait_for(lambda: (now := find_engine(site.at)) and now.engine_id != first and now)
    assert (engine.pid, engine.listen) == (done["pid"], port)
    kill(engine.pid)
    assert f"systemctl start {done['unit']}" in site.pipo("engine", "start", **systemd.env).stderr
    assert not find_engine(site.at)


def test_a_command_waits_for_an_engine_that_systemd_has_just_started(site, systemd, service):
    unit_file = Path(service("install", "--user")["unit_file"])
    slowly = """ExecStart=:/bin/sh -c 'sleep 1; exec "$@"' sh """
    unit_file.write_text(unit_file.read_text().replace("ExecStart=:", slowly))
    systemd.do("restart", unit_file.name)
    done = site.define().pipo("start", "test.pipo", **systemd.env)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("verb", ["show", "daemon-reload", "enable", "restart"])
def test_a_refusal_by_systemd_leaves_nothing_installed(site, systemd, service, verb):
    systemd.refuse(verb)
    assert "Access denied" in service("install", "--user", code=1)["error"]
    assert os.listdir(site.home) == ["config.yaml"]
    assert not list(systemd.units.glob("*"))
    assert not (systemd.root / "enable").exists()


def test_an_engine_that_cannot_start_undoes_the_installation(site, systemd, service):
    (site.home / "run").write_text("not a folder")
    failure = service("install", "--user", code=1)
    assert "ended as it started" in failure["error"]
    assert "journalctl --user-unit pipo-home-" in failure["hint"]
    assert not (site.home / "service.json").exists()
    assert not list(systemd.units.iterdir())


def test_a_failed_change_keeps_the_service_as_it_was(site, systemd, service):
    systemd.refuse("enable-linger")
    done = service("install", "--user")
    assert "sudo loginctl enable-linger" in done["warnings"][0]
    text = Path(done["unit_file"]).read_text()
    systemd.refuse("restart")
    service("install", "--user", "--listen", free_port(), code=1)
    assert Path(done["unit_file"]).read_text() == text
    assert service_of(site.at).listen is None
    assert wait_for(lambda: find_engine(site.at)).pid != done["pid"]
    systemd.refuse("disable")
    assert "nothing was removed" in service("uninstall", code=1)["hint"]
    assert service_of(site.at)


def test_a_taken_port_is_refused_before_anything_changes(systemd, service):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        failure = service("install", "--listen", taken.getsockname()[1], code=1)
    assert failure["code"] == "conflict"
    assert not (systemd.root / "calls").exists()


def test_print_changes_nothing_and_the_timeout_covers_the_longest_drain(site, systemd, service):
    site.define(lifetime={"drain_timeout": "1h"})
    with site.pipod():
        site.ask("start_file", file=str(site.file))
        done = service("install", "--user", "--print", SYSTEMD_UNIT_PATH="")
    assert Path(done["unit_file"]).parent == systemd.units
    assert "TimeoutStopSec=3645\n" in done["text"]
    assert " --usual-port=4747\n" in done["text"]
    assert not systemd.units.exists()
    assert not (site.home / "service.json").exists()


def test_a_marker_counts_only_in_its_own_home_and_with_its_unit(site, systemd, tmp_path):
    unit = tmp_path / "pipo.service"
    unit.touch()
    marker = {"home": site.at.path, "unit_file": str(unit), "is_system": False}
    (site.home / "service.json").write_text(json.dumps(marker))
    assert service_of(site.at).start_command == "systemctl --user start pipo.service"

    copy = shutil.copytree(site.home, tmp_path / "copy")
    assert service_of(Home.at(str(copy))) is None
    assert pipo("service", "uninstall", "--home", copy, **systemd.env).returncode == 0
    assert unit.exists()
    assert not (copy / "service.json").exists()

    unit.unlink()
    assert service_of(site.at) is None
    for damage in ("", "[]", '{"home": 1}', json.dumps(marker | {"unit_file": None})):
        (site.home / "service.json").write_text(damage)
        assert service_of(site.at) is None


@pytest.mark.parametrize("is_system", [True, False])
def test_systemd_reads_the_unit_as_it_is_meant(tmp_path, monkeypatch, is_system):
    require_program("systemd-analyze", "apt install systemd")
    python = tmp_path / "a $b %h" / "python"
    python.parent.mkdir()
    python.symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(python))
    home = Home(f'{tmp_path}/it\'s "${{HOME}}" 100%n \\ [é]')
    environ = {"PATH": "/a b/%u:.::/$c", "SYSTEMD_UNIT_PATH": str(tmp_path)}
    service = service_for(home, environ, is_system=is_system)
    Path(service.unit_file).write_text(unit_text(service, stop_timeout_s=90))

    def verify(level):
        scope = "--system" if is_system else "--user"
        done = subprocess.run(
            ["systemd-analyze", scope, "verify", service.unit_file],
            env={"PATH": os.environ["PATH"], "SYSTEMD_LOG_LEVEL": level}
            | dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "TMPDIR"), str(tmp_path)),
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert done.returncode == 0, done.stderr
        return done

    assert service.unit not in verify("info").stderr
    read = {line.strip() for line in verify("debug").stdout.splitlines()}
    assert {
        "Environment: PATH=/a b/%u:/$c",
        f"AssertPathExists: {home.path}/service.json untested",
        f'EnvironmentFile: -{tmp_path}/it\'s "$\\{{HOME\\}}" 100%n \\\\ \\[é\\]/service.env',
        "KillMode: process",
        "OOMPolicy: continue",
        "Restart: on-failure",
        "LimitNOFILE: 65536",
    } <= read
    assert any(line.startswith(f"RequiresMountsFor: {home.path} ") for line in read)
    (command,) = (line for line in read if line.startswith("Command Line:"))
    shown = command.removeprefix("Command Line:")
    words = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {shown}"], text=True, timeout=60)
    assert words.splitlines()[::4] == [str(python), f"--home={home.path}"]


def test_a_path_cannot_add_a_line_to_the_unit():
    service = service_for(Home("/a\nExecStartPre=/bin/false"), {}, is_system=True)
    with pytest.raises(PipoError, match="cannot hold the path"):
        unit_text(service, stop_timeout_s=1)


def test_homes_of_one_name_get_different_units():
    units = {service_for(Home(path), {}, is_system=True).unit for path in ("/a/x", "/b/x")}
    assert len(units) == 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A=1\r\n\r\n  B = two words  ", {"A": "1", "B": "two words"}),
        ("# A=1\n; B=2\nno sign\nC=\nD=a=b # c", {"C": "", "D": "a=b # c"}),
        ("A='x\\n\n$B=\"'\nA2=it's", {"A": 'x\\n\n$B="', "A2": "it's"}),
        ('A="a\\"b\\n\\$\\\nc" ', {"A": 'a"b\\n$c'}),
        ("A=a\\\nb\\\\\nA=\\'c\\ ", {"A": "'c "}),
        ("export A=1", {"export A": "1"}),
    ],
)
def test_the_environment_file_is_read_as_systemd_documents_it(tmp_path, text, expected):
    (tmp_path / "service.env").write_bytes(text.encode())
    assert read_assignments(Home(str(tmp_path))) == expected
