"""Run each backlog's trials in pairs, empty and full, which take turns to go first."""

import shutil

from benchmarks.harness.failures import Unavailable, WrongResult
from benchmarks.harness.markdown import figure
from benchmarks.harness.options import Options
from benchmarks.harness.programs import WRK, require
from benchmarks.harness.report import Findings, show_progress
from benchmarks.journal.filling import Journals, filled_journals
from benchmarks.journal.findings import Rounds, judge, render_figures
from benchmarks.journal.trial import Backlog, run_trial

__all__ = ["run_journal"]

_DISK_BYTES_A_PACKET = 6000


def run_journal(options: Options) -> Findings:
    require(WRK)
    seconds = max(1, options.seconds // 4)
    rounds, skipped, failures = {}, [], []
    needed = options.size * _DISK_BYTES_A_PACKET
    try:
        if shutil.disk_usage(options.data).free < needed:
            skipped.append(f"Journal: needs {needed / 1e9:.1f} GB free in {options.data}")
        else:
            tenth, full = (
                filled_journals(settled, cache=options.cache, data=options.data)
                for settled in (options.size // 10, options.size)
            )
            for backlog in Backlog:
                try:
                    rounds |= _run_rounds(backlog, tenth, full, options, seconds)
                except (Unavailable, WrongResult) as error:
                    failures.append(f"Journal, {backlog}: {error}")
                    show_progress(f"FAILED {failures[-1]}")
    except (Unavailable, WrongResult) as error:
        failures.append(f"Filling the journal: {error}")
    return Findings(
        figures=render_figures(rounds, seconds=seconds),
        targets=judge(rounds, size=options.size),
        skipped=skipped,
        failures=failures,
    )


def _run_rounds(
    backlog: Backlog, tenth: Journals, full: Journals, options: Options, seconds: int
) -> Rounds:
    order = [tenth]
    for number in range(options.rounds):
        order += [full, None] if number % 2 else [None, full]
    rounds = {}
    for journals in order:
        figures = run_trial(backlog, journals, data=options.data, seconds=seconds)
        settled = journals.settled if journals else 0
        rounds.setdefault((backlog, settled), []).append(figures)
        show_progress(f"{settled:,} settled, {backlog}: {figure(figures.accepted_per_s)} 202s/s")
    return rounds
