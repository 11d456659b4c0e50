"""What a `watch` over many files costs while nothing happens."""

import time
from pathlib import Path

import psutil

from benchmarks.connectors.streams import pipo_run
from benchmarks.harness.failures import WrongResult
from benchmarks.harness.processes import running
from benchmarks.operating.workplace import workplace

__all__ = ["idle_share_of_a_core"]

_FILES_A_FOLDER = 500
_NOTICE_LIMIT_S = 60


def idle_share_of_a_core(*, files: int, seconds: float, data: Path) -> float:
    """In percent. A new file must be noticed both before and after, or idling would be easy."""
    with workplace(data) as place:
        inbox, out = place.data / "inbox", place.data / "out.txt"
        for n in range(files):
            (folder := inbox / str(n // _FILES_A_FOLDER)).mkdir(parents=True, exist_ok=True)
            (folder / f"{n}.txt").touch()
        keys = {
            "input": {"via": "watch", "with": {"path": "inbox/**/*.txt"}},
            "output": {"to": "file", "with": {"path": out.name}},
        }

        def await_notice(name: str) -> None:
            # Until the first scan is over, a new file counts as one that was already there.
            for attempt in range(_NOTICE_LIMIT_S // 3):
                (inbox / "0" / f"{name}-{attempt}.txt").touch()
                time.sleep(3)
                if out.exists() and name in out.read_text():
                    return
            raise WrongResult("a new file was not noticed")

        with running(pipo_run(place, keys), folder=place.data, log=place.log) as process:
            await_notice("before")
            runner = psutil.Process(process.pid)
            share = runner.cpu_percent(interval=seconds)
            await_notice("after")
    return share
