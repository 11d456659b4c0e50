"""Time the authoring commands from launch to exit. A job with one wrong run has no figure."""

import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median

from benchmarks.authoring.jobs import (
    CHECK_ONE,
    HELP,
    Job,
    after_an_edit,
    checking,
    running_fixtures,
)
from benchmarks.harness.failures import Unavailable, WrongResult
from benchmarks.harness.markdown import figure, spread, table
from benchmarks.harness.options import Options
from benchmarks.harness.processes import Command, end_of_log, run_to_end
from benchmarks.harness.report import Findings, show_progress
from benchmarks.harness.targets import UNPROFILED, Target, against_limit, against_peer

__all__ = ["judge", "run_authoring", "time_job"]

RUN_LIMIT_S = 300

CHECK, CHECK_TENFOLD = checking(200), checking(2000)
TEST, TEST_TENFOLD = running_fixtures(1000), running_fixtures(10_000)
JOBS = [HELP, CHECK_ONE, CHECK, CHECK_TENFOLD, TEST, after_an_edit(TEST), TEST_TENFOLD]

_CAUSES = {CHECK_ONE.title: "imports, and building the expression parser"}
LIMITS_S = [(HELP, 0.1), (CHECK_ONE, 0.4), (CHECK, 4), (TEST, 3)]
TENFOLD = [(CHECK_TENFOLD, CHECK), (TEST_TENFOLD, TEST)]
LINEAR = 12  # ten times the time, and room for the machine's drift

NOTES = """\
- Each figure is the median of {rounds} run(s) of the installed command, from launch to exit.
- The first run is apart: it fills Pipo's caches and, for `pipo test`, writes the snapshots.
- Every file must be called ok, and every fixture must pass with its expected outcome."""


def run_authoring(options: Options) -> Findings:
    medians: dict[str, float] = {}
    lines, failures = [], []
    for job in JOBS:
        try:
            first, times = time_job(job, data=options.data, rounds=options.rounds)
        except (Unavailable, WrongResult) as error:
            failures.append(f"{job.title}: {error}")
            show_progress(f"FAILED {failures[-1]}")
            continue
        medians[job.title] = median(times)
        lines.append([job.title, spread(times), figure(first)])
        show_progress(f"{job.title}: {figure(median(times))} s")
    figures = table(["Command", "Seconds (range)", "First run"], lines)
    return Findings(
        figures=f"## Authoring\n\n{figures}\n\n{NOTES.format(rounds=options.rounds)}",
        targets=judge(medians),
        skipped=[],
        failures=failures,
    )


def time_job(job: Job, *, data: Path, rounds: int) -> tuple[float, Sequence[float]]:
    """Return the seconds of a first run on new files, and of each verified run after it."""
    with tempfile.TemporaryDirectory(dir=data, prefix="authoring-") as name:
        folder, log = Path(name, "work"), Path(name, "output.log")
        pipo = Path(sys.prefix, "bin/pipo")
        command = Command([pipo, *job.arguments], {"PIPO_HOME": Path(name, "home")})
        folder.mkdir()
        job.prepare(folder)

        def run() -> float:
            log.unlink(missing_ok=True)
            job.before_each_run(folder)
            return run_to_end(command, folder=folder, log=log, timeout=RUN_LIMIT_S)

        first, times = run(), []
        for _ in range(rounds):
            times.append(run())
            try:
                job.verify(log.read_text(errors="replace"))
            except WrongResult as error:
                raise WrongResult(f"{error}{end_of_log(log)}") from None
        return first, times


def judge(seconds: Mapping[str, float]) -> list[Target]:
    return [
        *(
            against_limit(job.title, seconds.get(job.title), under=limit, unit="s").limited_by(
                _CAUSES.get(job.title, UNPROFILED)
            )
            for job, limit in LIMITS_S
        ),
        *(
            against_peer(
                large.title,
                seconds.get(large.title),
                seconds.get(small.title),
                peer="a tenth as many",
                goal=("≤", LINEAR),
                unit="s",
            )
            for large, small in TENFOLD
        ),
    ]
