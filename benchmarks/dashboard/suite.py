"""Time each page on a large journal, and a pipeline at full load with and without a page open."""

import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from statistics import mean, median

from benchmarks.dashboard.site import supervised
from benchmarks.dashboard.views import View, opened, views_of
from benchmarks.harness.browser import Browser, chromium
from benchmarks.harness.failures import Unavailable, WrongResult
from benchmarks.harness.markdown import spread, table
from benchmarks.harness.options import Options
from benchmarks.harness.programs import CHROMIUM, WRK, require
from benchmarks.harness.report import Findings
from benchmarks.harness.rounds import interleaved
from benchmarks.harness.targets import Target, against_limit
from benchmarks.intake.scenarios import BUSY
from benchmarks.journal.filling import filled_journals
from benchmarks.operating.runner import Runner
from benchmarks.operating.workplace import BODY

__all__ = ["run_dashboard"]


def run_dashboard(options: Options) -> Findings:
    dead, skipped = max(options.size // 10, 1), []
    figures, failures = {}, []
    try:
        require(WRK, CHROMIUM)
        journals = filled_journals(options.size, cache=options.cache, data=options.data)
        with supervised(journals, dead=dead, data=options.data) as runner, chromium() as browser:
            views = views_of(runner, dead=dead)
            trials = {view.title: partial(_time_page, browser, runner, view) for view in views}
            figures, failures = interleaved(trials, rounds=options.rounds)
            seconds = max(options.seconds // 2, 1)
            trials = {
                view.title: partial(_cost_of, browser, runner, view, seconds)
                for view in views
                if view.is_watched
            }
            costs, more_failures = interleaved(trials, rounds=options.rounds)
            figures, failures = figures | costs, failures + more_failures
    except Unavailable as error:
        skipped.append(f"Dashboard: {error}")
    except WrongResult as error:
        failures.append(f"Dashboard: {error}")
    rows = ([title, spread(each)] for title, each in figures.items())
    return Findings(
        figures=f"## The dashboard\n\n{table(['Measure', 'Median (range)'], rows)}\n\n"
        f"The journal holds over {options.size:,} delivered packets and {dead:,} dead letters.",
        targets=_targets({} if failures else figures),
        skipped=skipped,
        failures=failures,
    )


def _time_page(browser: Browser, runner: Runner, view: View) -> Mapping[str, float]:
    with opened(browser, runner.place.port, view) as seconds:
        return {f"{view.title}, s": seconds}


def _cost_of(browser: Browser, runner: Runner, view: View, seconds: int) -> Mapping[str, float]:
    """Closed, open, open, closed: a drift in the machine's speed then cancels out."""
    rates = {False: [], True: []}
    for is_open in (False, True, True, False):
        with opened(browser, runner.place.port, view) if is_open else nullcontext():
            rates[is_open].append(_delivered_per_s(runner, seconds))
    closed, shown = mean(rates[False]), mean(rates[True])
    return {
        f"{view.title} closed, rows/s": closed,
        f"{view.title} open, rows/s": shown,
        f"{view.title} open, % lost": 100 * (1 - shown / closed),
    }


def _delivered_per_s(runner: Runner, seconds: int) -> float:
    before, began = runner.count("delivered"), time.monotonic()
    answers = runner.endpoint.load(
        BODY,
        connections=BUSY.connections,
        seconds=seconds,
        folder=runner.place.data,
        watch=lambda: None,
    )
    runner.await_settled()
    took, delivered = time.monotonic() - began, runner.count("delivered") - before
    if answers.refused or answers.broken or not 0 < answers.accepted <= delivered:
        raise WrongResult(f"{delivered:,} packets were delivered, after {answers}")
    return delivered / took


def _targets(figures: Mapping[str, Sequence[float]]) -> list[Target]:
    def worst(ending: str) -> float | None:
        middles = (median(each) for title, each in figures.items() if title.endswith(ending))
        return max(middles, default=None)

    return [
        against_limit("The dashboard's slowest page", worst(", s"), under=1, unit="s"),
        against_limit("Throughput lost to an open page", worst("% lost"), under=10, unit="%"),
    ]
