import subprocess
import sys

import psutil
import pytest

from pipo_engine.views import resources
from tests.support.process import wait_for

PARENT = """
import subprocess, sys, time
while time.process_time() < 0.1: pass
subprocess.run(["sh", "-c", "echo; cat; true"])
"""


@pytest.mark.parametrize("has_proc", [True, False])
def test_a_tree_is_measured_whole_and_its_cpu_since_the_last_time(has_proc, monkeypatch):
    if not has_proc:
        monkeypatch.setattr(resources, "_from_proc", resources._from_psutil)
    monkeypatch.setattr(resources, "_SHORTEST_S", 0.05)
    meter = resources.ResourceMeter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", PARENT], **pipes) as process:
        pid, root = process.pid, psutil.Process(process.pid)
        wait_for(lambda: [each.name() for each in root.children(recursive=True)] == ["sh", "cat"])
        first = meter.measure({pid})[pid]
        assert (first["procs"], first["cpu"] > 0) == (3, True)
        rss = sum(each.memory_info().rss for each in (root, *root.children(recursive=True)))
        assert first["rss"] == pytest.approx(rss, rel=0.3)
        wait_for(lambda: meter.measure({pid})[pid]["cpu"] == 0)
    assert meter.measure({pid}) == {}
