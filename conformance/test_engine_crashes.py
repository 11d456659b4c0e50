"""A real engine and real runners, killed under load. Nobody steps in, and nothing is lost."""

import http.client
import json
import os
import signal
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from pathlib import Path

import psutil
import pytest

from pipo_runner.control.processes import boot_id, start_of
from tests.support.engine import free_port, kill
from tests.support.process import wait_for
from tests.support.workspace import to_file

NAMES = ("test", "apart", "ticks", "held")
TICKS = {"via": "schedule", "with": {"every": "1s"}}
TIMED = {"at": {"transform": "map", "with": {"data": {"at": "${meta.source}"}}}}


class Senders:
    """Post numbers to an address without rest, whoever is or is not listening."""

    def __init__(self, port, name):
        self.port, self.name = port, name
        self.acknowledged, self.numbers, self.done = [], count(), threading.Event()

    def send(self):
        while not self.done.wait(0.01):
            connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
            with closing(connection), suppress(OSError, http.client.HTTPException):
                while not self.done.is_set():
                    n = next(self.numbers)
                    connection.request("POST", f"/in/{self.name}", json.dumps({"n": n}).encode())
                    (answer := connection.getresponse()).read()
                    if answer.status != 202:
                        break
                    self.acknowledged.append(n)

    def await_more(self):
        enough = len(self.acknowledged) + 50
        wait_for(lambda: len(self.acknowledged) >= enough)


@contextmanager
def sending(*senders):
    with ThreadPoolExecutor(2 * len(senders)) as pool:
        running = [pool.submit(each.send) for each in senders for _ in range(2)]
        try:
            yield
        finally:
            for each in senders:
                each.done.set()
    for each in running:
        each.result()


def runners_of(site):
    """From the system's own list, by whose journal each process has open."""
    found = Counter()
    for process in psutil.process_iter(["cmdline"]):
        with suppress(psutil.Error):
            if " ".join(process.info["cmdline"] or ()).startswith("pipo runner"):
                paths = {Path(file.path) for file in process.open_files()}
                found.update({p.parent.name for p in paths if p.is_relative_to(site.at.pipelines)})
    return found


def stored(site, name):
    return [json.loads(line)["data"] for line in site.text(f"{name}.txt").splitlines()]


def info_of(site, name):
    return site.ask("pipeline", name=name)


def test_the_engine_a_runner_both_and_the_machine_die_under_load(site):
    gateway, own_port = free_port(), free_port()
    site.configure(listen=gateway, restart={"backoff": "50ms", "max_restarts": 20})
    files = {name: site.write(name, output=to_file(f"{name}.txt")) for name in NAMES}
    site.write("ticks", input=TICKS, nodes=TIMED, output=to_file("ticks.txt"))
    relayed, direct = Senders(gateway, "test"), Senders(own_port, "apart")

    def pids():
        return {name: site.pid_of(name) for name in NAMES}

    def all_is_well():
        wait_for(lambda: all(info_of(site, name)["state"] == "running" for name in NAMES))
        wait_for(lambda: all(pids().values()))
        relayed.await_more()
        direct.await_more()
        ticks = len(stored(site, "ticks"))
        wait_for(lambda: len(stored(site, "ticks")) > ticks)
        assert runners_of(site) == Counter(NAMES)
        held = info_of(site, "held")["runner"]
        assert (held["status"], held["stats"]["pending"]) == ("paused", 1)
        return pids()

    (site.folder / "ticks.txt").touch()
    with ExitStack() as engines, sending(relayed, direct):
        engine = engines.enter_context(site.pipod())
        for name, file in files.items():
            apart = {"detached": True, "listen": own_port} if name == "apart" else {}
            site.ask("start_file", file=file, **apart)
        site.ask("ask", name="held", op="pause")
        site.ask("ask", name="held", op="push", args={"data": {"n": 0}})
        before = all_is_well()

        kill(engine.pid)
        direct.await_more()
        engine = engines.enter_context(site.pipod())
        assert all_is_well() == before

        for pid in before.values():
            kill(pid)
        before, earlier = all_is_well(), before
        assert set(before.values()).isdisjoint(earlier.values())

        for pid in (engine.pid, before["test"], before["ticks"]):
            kill(pid)
        engine = engines.enter_context(site.pipod())
        assert all_is_well()["apart"] == before["apart"]

        site.kill_everything()  # a power cut
        engine = engines.enter_context(site.pipod())
        before = all_is_well()

        for pid in (engine.pid, before["apart"]):  # an orderly reboot
            os.kill(pid, signal.SIGTERM)
        assert engine.wait(60) == 0
        wait_for(lambda: not runners_of(site))
        engines.enter_context(site.pipod())
        all_is_well()
        assert (info_of(site, "apart")["detached"], info_of(site, "test")["detached"]) == (
            True,
            False,
        )

        for name in NAMES:
            site.ask("stop", name=name)

    for senders in (relayed, direct):
        copies = Counter(each["n"] for each in stored(site, senders.name))
        assert set(copies.values()) == {1}
        assert set(senders.acknowledged) <= set(copies)
    ticks = [each["at"] for each in stored(site, "ticks")]
    assert ticks == sorted(set(ticks))
    assert not (site.folder / "held.txt").exists()
    with site.pipod():
        assert {info_of(site, name)["state"] for name in NAMES} == {"stopped"}


@pytest.mark.parametrize("reboot", [False, True], ids=["later", "at the same tick of another boot"])
def test_a_pid_that_has_passed_to_another_process_fools_nothing(site, reboot):
    site.define()
    with site.pipod():
        site.ask("start_file", file=str(site.file))
        site.kill_everything()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        for name in ("test", "engine"):
            entry = Path(site.at.entry_of(name))
            fields = json.loads(entry.read_text()) | {"pid": stranger.pid}
            assert fields["boot_id"] == boot_id()
            if reboot:
                fields |= {"proc_start": start_of(stranger.pid), "boot_id": "an earlier boot"}
            entry.write_text(json.dumps(fields))

        assert site.pipo("engine", "stop").returncode == 0
        shown = json.loads(site.pipo("status", "test", "--json").stdout)
        assert (shown["engine"], shown["pipelines"][0]["state"]) == ("up", "running")
        assert site.pid_of() not in (None, stranger.pid)
        assert site.pipo("stop", "test", "--now").returncode == 0
        assert stranger.poll() is None


def test_a_stop_that_a_power_cut_interrupts_is_seen_through(site):
    site.define(delivered={"check": "external"})
    with site.pipod():
        site.ask("start_file", file=str(site.file))
        pushed = site.ask("ask", name="test", op="push", args={"data": {"n": 1}})["result"]
        assert site.ask("drain", name="test")["state"] == "stopping"
        site.kill_everything()
    with site.pipod():
        wait_for(lambda: info_of(site, "test")["status"] == "draining")
        site.ask("ask", name="test", op="ack", args={"packet_id": pushed["packet_id"]})
        wait_for(lambda: info_of(site, "test")["state"] == "stopped")
    assert site.states() == ["delivered"]
