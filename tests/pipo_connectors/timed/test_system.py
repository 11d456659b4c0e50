from collections import namedtuple

import psutil
import trio

from pipo_connectors.capabilities.machine import Machine
from pipo_connectors.system.manifest import SYSTEM
from tests.support.arrivals import RECORDING, arrivals
from tests.support.virtual import running


async def sampled(workspace, **settings):
    workspace.define(
        input={"via": "system", "with": {"every": "10s", **settings}}, output=RECORDING
    )
    async with running(workspace):
        await trio.sleep(15)
    (sample,) = arrivals(workspace)
    return sample


async def test_a_sample_has_the_shape_of_the_manifest(workspace, autojump_clock):
    sample = await sampled(workspace)
    assert list(sample) == list(SYSTEM.sample)
    for metric in ("cpu", "memory", "disk", "network"):
        assert list(sample[metric]) == list(SYSTEM.sample[metric])
    assert sample["memory"]["free"] + sample["memory"]["used"] == sample["memory"]["total"]
    assert sample["sampled_at"] == "2027-01-15T08:00:10.000Z"


async def test_metrics_come_in_order_and_one_that_fails_is_null(
    workspace, autojump_clock, monkeypatch
):
    def refuse():
        raise PermissionError

    monkeypatch.setattr(psutil, "virtual_memory", refuse)
    sample = await sampled(workspace, metrics=["memory", "cpu"])
    assert list(sample) == ["memory", "cpu", "sampled_at"]
    assert sample["memory"] is None


def test_cpu_is_measured_since_the_sample_before(monkeypatch):
    times = namedtuple("times", "user idle iowait guest")
    readings = iter([times(900, 0, 0, 0), times(901, 1, 1, 1), times(901, 1, 1, 1)])
    monkeypatch.setattr(psutil, "cpu_times", lambda: next(readings))
    machine = Machine()
    assert [machine.read(["cpu"])["cpu"]["percent"] for _ in range(2)] == [33.3, 0]
