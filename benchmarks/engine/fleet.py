"""Many copies of the intake job under one engine: what they cost idle, and how fast it answers."""

import json
import sys
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import attrs
import psutil

from benchmarks.harness.failures import Unavailable, WrongResult
from benchmarks.harness.load import Endpoint, free_port
from benchmarks.harness.processes import Command, end_of_log, run_to_end, running
from benchmarks.intake.contenders import pipo
from benchmarks.intake.job import check_rows, count_rows, create_table, valid_body
from benchmarks.intake.scenarios import BUSY

__all__ = ["Fleet", "measure_fleet"]

_BIN = Path(sys.prefix) / "bin"
_STATUS_RUNS = 9
_SETTLE_S = 6  # a runner saves its meter within five
_LIMIT_S = 300


@attrs.frozen(kw_only=True)
class Fleet:
    further_pss_mb: float
    first_pss_mb: float  # of the engine with one pipeline
    idle_percent: float
    status_s: float
    back_up_s: float


def measure_fleet(size: int, *, seconds: float, data: Path) -> Fleet:
    """Each pipeline has delivered a packet and answered a status before it counts as idle."""
    with tempfile.TemporaryDirectory(dir=data, prefix="fleet-") as folder:
        site = _Site(Path(folder), free_port())
        first, *others = (f"p{number}" for number in range(size))
        with site.engine() as engine:
            site.bring_up([first])
            alone = _pss_mb(engine.pid)
            site.bring_up(others)
            together = _pss_mb(engine.pid)
            idle_percent = _percent_of_a_core(engine.pid, seconds)
            status_s = median(site.time_status(size) for _ in range(_STATUS_RUNS))
        # Leaving the block killed them all, as a power cut would.
        began = time.monotonic()
        with site.engine():
            site.send_to([first, *others])
            back_up_s = time.monotonic() - began
            site.await_rows([first, *others], 2)
    return Fleet(
        further_pss_mb=(together - alone) / len(others),
        first_pss_mb=alone,
        idle_percent=idle_percent,
        status_s=status_s,
        back_up_s=back_up_s,
    )


@attrs.frozen
class _Site:
    folder: Path
    port: int

    def engine(self):
        flags = ["--home", self.folder / "home", "--listen", self.port]
        return running(
            Command([_BIN / "pipod", *flags]), folder=self.folder, log=self.folder / "log"
        )

    def bring_up(self, names: list[str]) -> None:
        self._await(lambda: Endpoint(self.port, "/in/none").post(b""), "the engine's port")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self._start, names))
        self.send_to(names)
        self.await_rows(names, 1)
        self._pipo("status", log="status")
        time.sleep(_SETTLE_S)

    def send_to(self, names: Iterable[str]) -> None:
        for name in names:
            inlet = Endpoint(self.port, f"/in/{name}/people")
            self._await(lambda at=inlet: at.post(valid_body(BUSY.bio)) == 202, f"a 202 from {name}")

    def await_rows(self, names: Iterable[str], rows: int) -> None:
        for name in names:
            output = self.folder / name / "out.db"
            self._await(lambda at=output: count_rows(at) >= rows, f"a row from {name}")
            check_rows(output, bio=BUSY.bio, accepted=rows, unanswered=0)

    def time_status(self, size: int) -> float:
        seconds = self._pipo("status", log="status")
        rows = [line.split() for line in (self.folder / "status").read_text().splitlines()[1:]]
        if [(row[1], row[6]) for row in rows] != [("active", "1")] * size:
            raise WrongResult(f"`pipo status` gave {json.dumps(rows)[:300]}")
        return seconds

    def _start(self, name: str) -> None:
        source = Path(pipo.__file__).with_name("intake.pipo").read_text()
        (file := self.folder / name / "job.pipo").parent.mkdir()
        file.write_text(source.replace("name: intake", f"name: {name}"))
        create_table(file.with_name("out.db"), keyed=True)
        self._pipo("start", file, log=f"{name}/log")

    def _pipo(self, *words: str | Path, log: str) -> float:
        (self.folder / log).write_bytes(b"")
        variables = {"PIPO_HOME": self.folder / "home", "PIPO_NO_ENGINE": ""}
        command = Command([_BIN / "pipo", *words], variables)
        return run_to_end(command, folder=self.folder, log=self.folder / log, timeout=60)

    def _await(self, condition, what: str) -> None:
        deadline = time.monotonic() + _LIMIT_S
        while not condition():
            if time.monotonic() > deadline:
                raise Unavailable(f"gave up waiting for {what}{end_of_log(self.folder / 'log')}")
            time.sleep(0.02)


def _tree(pid: int) -> list[psutil.Process]:
    return [root := psutil.Process(pid), *root.children(recursive=True)]


def _pss_mb(pid: int) -> float:
    return sum(each.memory_full_info().pss for each in _tree(pid)) / 1e6


def _percent_of_a_core(pid: int, seconds: float) -> float:
    """From the scheduler's nanoseconds: clock ticks would round each sleeper down to nothing."""

    def used() -> dict[Path, int]:
        stats = (stat for each in _tree(pid) for stat in Path(f"/proc/{each.pid}/task").iterdir())
        return {task: int((task / "schedstat").read_text().split()[0]) for task in stats}

    before = used()
    time.sleep(seconds)
    return sum(ns - before.get(task, 0) for task, ns in used().items()) / seconds / 1e7
