"""What each runner and its descendants use, from one pass over the system's processes."""

import os
import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from pipo_engine.operations.views import Resources

__all__ = ["ResourceMeter"]

_SHORTEST_S = 0.5  # CPU time comes in ticks of 10 ms, so a shorter span would be mostly noise


class _Usage(NamedTuple):
    pid: int
    parent: int
    started: float  # with `pid`, it tells one process from another
    age_s: float
    cpu_s: float  # with that of its children that have ended
    rss: int


class _Reading(NamedTuple):
    age_s: float
    cpu_s: float
    percent: float


class ResourceMeter:
    def __init__(self) -> None:
        self._last: dict[tuple[int, float], _Reading] = {}

    def measure(self, roots: Collection[int]) -> dict[int, Resources]:
        """Blocks. A process that has gone is left out."""
        everyone = [*(_from_proc() if os.path.exists("/proc/self/stat") else _from_psutil())]
        children: defaultdict[int, list[_Usage]] = defaultdict(list)
        for each in everyone:
            children[each.parent].append(each)
        alive = {(each.pid, each.started) for each in everyone}
        last = {key: reading for key, reading in self._last.items() if key in alive}
        measured: dict[int, Resources] = {}
        for root in (each for each in everyone if each.pid in roots):
            tree, key = [root], (root.pid, root.started)
            for member in tree:
                tree += children.pop(member.pid, ())
            last[key] = _next_reading(last.get(key), root.age_s, sum(each.cpu_s for each in tree))
            rss = sum(each.rss for each in tree)
            measured[root.pid] = {"cpu": last[key].percent, "rss": rss, "procs": len(tree)}
        self._last = last
        return measured


def _next_reading(last: _Reading | None, age_s: float, cpu_s: float) -> _Reading:
    if last and age_s - last.age_s < _SHORTEST_S:
        return last
    last = last or _Reading(0, 0, 0)
    share = max(cpu_s - last.cpu_s, 0) / max(age_s - last.age_s, _SHORTEST_S)
    return _Reading(age_s, cpu_s, round(100 * share, 1))


def _from_proc() -> Iterator[_Usage]:
    """Several times quicker than psutil, which matters to every `pipo status`."""
    tick, page = 1 / os.sysconf("SC_CLK_TCK"), os.sysconf("SC_PAGE_SIZE")
    uptime = time.clock_gettime(time.CLOCK_BOOTTIME)
    for pid in filter(str.isdigit, os.listdir("/proc")):
        if fields := _stat_of(int(pid)):
            started, cpu = int(fields[19]) * tick, sum(map(int, fields[11:15])) * tick
            yield _Usage(
                int(pid), int(fields[1]), started, uptime - started, cpu, int(fields[21]) * page
            )


def _stat_of(pid: int) -> list[bytes]:
    with suppress(OSError), open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
        return file.read(1024).rpartition(b")")[2].split()
    return []


def _from_psutil() -> Iterator[_Usage]:
    import psutil

    for process in psutil.process_iter():
        with suppress(psutil.Error), process.oneshot():
            started, cpu = process.create_time(), sum(process.cpu_times()[:4])
            rss = process.memory_info().rss
            yield _Usage(process.pid, process.ppid(), started, time.time() - started, cpu, rss)
