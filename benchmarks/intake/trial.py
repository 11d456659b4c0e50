"""One trial: launch a contender on an empty folder, load it, stop it, check its rows.

No figure leaves this module unless the rows behind it passed the check.
"""

import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from benchmarks.harness.failures import Unavailable, WrongResult
from benchmarks.harness.load import Endpoint, free_port
from benchmarks.harness.memory import MemoryWatch
from benchmarks.harness.processes import end_of_log, running
from benchmarks.intake.contender import Contender, Site
from benchmarks.intake.figures import Figures
from benchmarks.intake.job import INVALID_BODY, check_rows, create_table, valid_body
from benchmarks.intake.scenarios import Scenario

__all__ = ["post_until_accepted", "run_trial"]

START_LIMIT_S = 90
IDLE_AFTER_S = 2
QUIET_S = 1
STALL_LIMIT_S = 20
DRAIN_LIMIT_S = 600
STOP_LIMIT_S = 40

Servers = Sequence[subprocess.Popen[bytes]]


def run_trial(
    contender: Contender, scenario: Scenario, *, installed: Path, data: Path, seconds: int
) -> Figures:
    with tempfile.TemporaryDirectory(dir=data, prefix=f"{contender.name}-") as folder:
        site = Site(installed=installed, data=Path(folder), port=free_port())
        create_table(site.output, keyed=contender.keyed)
        try:
            return _measure(contender, scenario, site, seconds)
        except WrongResult as error:
            raise WrongResult(f"{error}{end_of_log(site.log)}") from None


def _measure(contender: Contender, scenario: Scenario, site: Site, seconds: int) -> Figures:
    commands = contender.prepare(site)
    endpoint, body = Endpoint(site.port, contender.route), valid_body(scenario.bio)
    with ExitStack() as stack:
        launched = time.monotonic()
        servers = [
            stack.enter_context(running(command, folder=site.data, log=site.log))
            for command in commands
        ]
        memory = MemoryWatch([server.pid for server in servers])
        post_until_accepted(endpoint, body, servers, memory, site.log)
        start_s = time.monotonic() - launched
        if (status := endpoint.post(INVALID_BODY)) != 422:
            raise WrongResult(f"an invalid person got {status}, not 422")
        time.sleep(IDLE_AFTER_S)
        idle_mb = memory.sample()

        began = time.monotonic()
        answers = endpoint.load(
            body,
            connections=scenario.connections,
            seconds=seconds,
            folder=site.data,
            watch=memory.sample,
        )
        if answers.accepted == 0:
            raise WrongResult(f"it accepted nothing under load, and refused {answers.refused:,}")
        accepted = answers.accepted + 1  # the first 202, before the load
        finished, ended = _await_last_row(lambda: contender.count_finished(site), accepted, memory)
        statuses = _stop(servers)

    contender.gather(site)
    unanswered = scenario.connections + answers.broken
    rows = check_rows(site.output, bio=scenario.bio, accepted=accepted, unanswered=unanswered)
    contender.audit(site, rows=rows, rejected=1, statuses=statuses)
    if not accepted <= finished <= rows:
        raise WrongResult(f"{finished:,} rows were finished before the stop, of {rows:,}")
    return Figures(
        rows_per_s=(finished - 1) / (ended - began),
        accepted_per_s=answers.accepted / answers.seconds,
        p50_ms=answers.p50_ms,
        p99_ms=answers.p99_ms,
        idle_mb=idle_mb,
        peak_mb=memory.peak_mb,
        start_s=start_s,
        rows=rows,
        refused=answers.refused,
        broken=answers.broken,
    )


def post_until_accepted(
    endpoint: Endpoint, body: bytes, servers: Servers, memory: MemoryWatch, log: Path
) -> None:
    deadline = time.monotonic() + START_LIMIT_S
    while (status := endpoint.post(body)) != 202:
        for server in servers:
            if server.poll() is not None:
                raise Unavailable(f"it exited with {server.returncode} at launch{end_of_log(log)}")
        if time.monotonic() > deadline:
            raise Unavailable(
                f"no 202 in {START_LIMIT_S} s; the last answer was {status}{end_of_log(log)}"
            )
        memory.sample()
        time.sleep(0.01)


def _await_last_row(
    count: Callable[[], int], expected: int, memory: MemoryWatch
) -> tuple[int, float]:
    """Wait for the backlog to clear. Return the final count and when it was first seen."""
    finished, grew = count(), time.monotonic()
    deadline = grew + DRAIN_LIMIT_S
    while time.monotonic() < deadline:
        if time.monotonic() - grew > (QUIET_S if finished >= expected else STALL_LIMIT_S):
            break
        time.sleep(0.05)
        memory.sample()
        if (now := count()) > finished:
            finished, grew = now, time.monotonic()
    return finished, grew


def _stop(servers: Servers) -> list[int | None]:
    """Send SIGTERM and return the exit statuses: None for a server that would not go."""
    for server in servers:
        if server.poll() is not None:
            raise WrongResult(f"it exited with {server.returncode} during the run")
        server.terminate()
    for server in servers:
        with suppress(subprocess.TimeoutExpired):
            server.wait(STOP_LIMIT_S)
    return [server.returncode for server in servers]
