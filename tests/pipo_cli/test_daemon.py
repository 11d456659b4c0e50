"""The installed `pipod`."""

import os
import re
import resource
import signal
import socket
import subprocess
from contextlib import contextmanager

import httpx
import pytest

from pipo_engine.presence import find_engine
from pipo_runner.control.client import ask_runner
from tests.support.engine import PIPOD, free_port, kill
from tests.support.process import wait_for

ACKED = {"check": "external"}


def pipod(site, *arguments):
    command = [PIPOD, "--home", site.home, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def states(site):
    return {each["name"]: each["state"] for each in site.ask("pipelines")["pipelines"]}


@contextmanager
def out_of_descriptors(pid):
    limits = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (0, limits[1]))
    yield
    resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["--listen", "many"], 2, "--listen"),
        (["--ttl", "soon"], 2, "--ttl"),
        (["--host", "0.0.0.0"], 2, "--host is open to the network, so it needs public_url"),
        (["missing.pipo"], 1, "missing.pipo"),
    ],
)
def test_it_says_why_it_cannot_start(site, arguments, code, words):
    ended = pipod(site, *arguments)
    assert (ended.returncode, words in ended.stderr) == (code, True), ended.stderr
    assert "Traceback" not in ended.stderr
    assert find_engine(site.at) is None


def test_a_taken_port_or_home_refuses_it(site):
    with socket.create_server(("127.0.0.1", 0)) as held:
        ended = pipod(site, "--listen", held.getsockname()[1])
    assert (ended.returncode, f"(process {os.getpid()}) holds it" in ended.stderr) == (2, True)
    with site.pipod() as first:
        ended = pipod(site)
        assert (ended.returncode, "already running" in ended.stderr) == (2, True)
        assert site.ask("engine")["pid"] == find_engine(site.at).pid == first.pid


def test_it_sleeps_once_its_last_pipeline_has_ended_and_forgets_none(site):
    site.define(lifetime={"ttl": "1500ms"})
    assert pipod(site, "--idle", "1s", site.file).returncode == 0
    assert "pipeline.lifetime" in [type for type, *_ in site.events(None)]
    assert os.listdir(site.at.run) == []
    with site.pipod():
        assert states(site) == {"test": "stopped"}


def test_its_ttl_ends_its_pipelines_for_good_but_not_a_detached_one(site):
    apart = site.define().write("apart")
    with site.pipod(site.file) as engine:
        pid = site.ask("start_file", file=apart, detached=True)["pid"]
        wait_for(site.pid_of)
        engine.terminate()
        assert engine.wait(60) == 0
    assert pipod(site, "--ttl", "100ms").returncode == 0
    with site.pipod():
        assert states(site) == {"apart": "running", "test": "stopped"}
        assert site.pid_of("apart") == pid


def test_a_second_signal_cuts_the_drain_short_and_the_pipeline_still_comes_back(site):
    site.define(delivered=ACKED)
    with site.pipod() as engine:
        site.ask("start_file", file=str(site.file))
        site.ask("ask", name="test", op="push", args={"data": {"n": 1}})
        engine.send_signal(signal.SIGINT)
        wait_for(lambda: "draining 1 packet" in site.log_of())
        assert site.ask("engine")["stopping"]
        engine.send_signal(signal.SIGINT)
        assert engine.wait(10) == 0
    assert site.pid_of() is None
    with site.pipod():
        assert states(site) == {"test": "running"}


def test_a_file_that_it_is_given_runs_as_it_now_is_or_it_says_why_not(site):
    def versions_run():
        with site.pipod(site.file) as engine:
            wait_for(lambda: states(site) == {"test": "running"})
            assert site.ask("pipelines")["pipelines"][0]["listen"] == port
            engine.terminate()
            assert engine.wait(60) == 0
        return re.findall(r"started version (\d)", site.log_of())

    site.define()
    with site.pipod() as engine:
        site.ask("start_file", file=str(site.file), listen=(port := free_port()))
        engine.terminate()
        assert engine.wait(60) == 0
    site.define(description="edited")
    assert versions_run() == ["1", "2"]
    site.file.write_text("half: [edited")
    assert versions_run() == ["1", "2", "2"]
    assert f"{site.file} has errors" in site.log()


def test_a_restart_keeps_the_process_the_port_and_the_pipelines(site):
    site.define()
    with site.pipod() as engine:
        site.ask("start_file", file=str(site.file))
        before = find_engine(site.at)
        assert site.ask("restart_engine")["pipelines"] == ["test"]
        # Were it unlisted for a moment, a command would start another, without its options.
        wait_for(lambda: find_engine(site.at) != before)
        after = find_engine(site.at)
        assert (after.pid, after.listen) == (engine.pid, before.listen)
        url = f"{engine.url}/in/test"
        wait_for(lambda: httpx.post(url, json={}, trust_env=False).status_code == 202)


def test_it_restarts_although_its_working_folder_is_gone(site, monkeypatch):
    (folder := site.folder / "brief").mkdir()
    monkeypatch.chdir(folder)
    with site.pipod():
        monkeypatch.chdir(site.folder)
        folder.rmdir()
        assert site.pipo("engine", "restart").returncode == 0
        assert site.ask("engine")["workspace"] == site.at.path


def test_it_outlasts_a_lack_of_descriptors_and_then_restarts_only_what_crashed(site):
    site.configure(restart={"backoff": "50ms", "max_backoff": "50ms", "max_restarts": 1000})
    ended = site.define().write("ended")
    with site.pipod(site.file, ended) as engine:
        wait_for(lambda: states(site) == {"ended": "running", "test": "running"})
        with out_of_descriptors(engine.pid):
            ask_runner(site.at, "ended", "stop")
            kill(site.pid_of())
            for name in ("test", "ended"):
                failure = f"{name}: no process could be started"
                wait_for(lambda: failure in site.log() or engine.poll())  # noqa: B023
        wait_for(lambda: states(site) == {"ended": "stopped", "test": "running"})
