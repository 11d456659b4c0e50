"""An engine that runs the intake job on a copy of the large journal, with dead letters added."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.harness.load import Endpoint
from benchmarks.harness.memory import MemoryWatch
from benchmarks.harness.processes import Command, running
from benchmarks.intake.contenders import PIPO
from benchmarks.intake.trial import post_until_accepted
from benchmarks.journal.filling import Journals, copy_in
from benchmarks.operating.runner import Runner
from benchmarks.operating.variants import PLAIN, REFUSING
from benchmarks.operating.workplace import BODY, workplace

__all__ = ["supervised"]


@contextmanager
def supervised(journals: Journals, *, dead: int, data: Path) -> Iterator[Runner]:
    """Its endpoint is the engine's port. Nothing is pending by the time that it is handed over."""
    with workplace(data) as place:
        copy_in(journals.paused, place)
        (place.home / "config.yaml").write_text(json.dumps({"engine": {"auth": "open"}}))
        (file := place.data / "intake.pipo").write_text(PLAIN)
        flags = ["--listen", place.port, "--home", place.home]
        command = Command([place.installed / "bin/pipod", file, *flags], {"PATH": place.data})
        began = time.monotonic()
        with running(command, folder=place.data, log=place.log) as process:
            endpoint, memory = Endpoint(place.port, PIPO.route), MemoryWatch([process.pid])
            post_until_accepted(endpoint, BODY, [process], memory, place.log)
            start_s = time.monotonic() - began
            runner = Runner(
                place=place, process=process, endpoint=endpoint, memory=memory, start_s=start_s
            )
            runner.ask("resume")
            for source, packets in ((REFUSING, dead), (PLAIN, 1)):
                runner.await_settled()
                runner.ask("apply", source=source)
                runner.post(packets)
            runner.await_settled()
            runner.expect(dead_lettered=dead)
            yield runner
