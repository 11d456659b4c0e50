"""Run the intake trials in interleaved rounds.

A contender that cannot run, or that gets one trial wrong, leaves the run and
loses all its figures. The others carry on.
"""

import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.harness.failures import Unavailable, WrongResult
from benchmarks.harness.installs import install
from benchmarks.harness.markdown import figure
from benchmarks.harness.options import Options
from benchmarks.harness.programs import WRK, require
from benchmarks.harness.report import Findings, show_progress
from benchmarks.intake.contender import Contender
from benchmarks.intake.contenders import CONTENDERS, PIPO, WITH_FUNCTIONS
from benchmarks.intake.figures import Figures
from benchmarks.intake.scenarios import SCENARIOS, Scenario
from benchmarks.intake.tables import render_figures
from benchmarks.intake.targets import judge
from benchmarks.intake.trial import run_trial

__all__ = ["installed_at", "run_intake"]


def run_intake(options: Options) -> Findings:
    require(WRK)
    skipped: list[str] = []
    failures: list[str] = []
    installed: dict[str, Path] = {}
    rounds: dict[tuple[str, str], list[Figures]] = {}

    def withdraw(contender: Contender, error: Exception) -> None:
        failed = contender in (PIPO, *WITH_FUNCTIONS) or isinstance(error, WrongResult)
        (failures if failed else skipped).append(f"{contender.title}: {error}")
        show_progress(f"{'FAILED' if failed else 'skipping'} {contender.title}: {error}")
        installed.pop(contender.name, None)
        for scenario in SCENARIOS:
            rounds.pop((scenario.name, contender.name), None)

    contenders = [each for each in CONTENDERS if each.name in options.only]
    for contender in contenders:
        try:
            installed[contender.name] = installed_at(contender, options.cache)
        except Unavailable as error:
            withdraw(contender, error)

    scenarios = []
    for scenario in (each for each in SCENARIOS if each.name in options.scenarios):
        if shutil.disk_usage(options.data).free >= scenario.disk_gb * 1e9:
            scenarios.append(scenario)
        else:
            skipped.append(f"{scenario.title}: needs {scenario.disk_gb} GB free in {options.data}")

    for number, scenario, contender in _schedule(options.rounds, scenarios, contenders):
        if contender.name not in installed:
            continue
        try:
            figures = run_trial(
                contender,
                scenario,
                installed=installed[contender.name],
                data=options.data,
                seconds=scenario.seconds(options.seconds),
            )
        except (Unavailable, WrongResult) as error:
            withdraw(contender, error)
            continue
        rounds.setdefault((scenario.name, contender.name), []).append(figures)
        show_progress(
            f"round {number + 1}, {scenario.title}, {contender.title}: "
            f"{figure(figures.rows_per_s)} rows/s, p50 {figure(figures.p50_ms)} ms, "
            f"p99 {figure(figures.p99_ms)} ms, peak {figure(figures.peak_mb)} MB"
        )

    return Findings(
        figures=render_figures(rounds, options),
        targets=judge(rounds),
        skipped=skipped,
        failures=failures,
    )


def installed_at(contender: Contender, cache: Path) -> Path:
    if contender.recipe is None:
        return Path(sys.prefix)
    return install(contender.name, contender.recipe, cache=cache)


def _schedule(
    rounds: int, scenarios: Sequence[Scenario], contenders: list[Contender]
) -> Iterator[tuple[int, Scenario, Contender]]:
    """Each round starts with another contender, so that none is always measured first."""
    for number in range(rounds):
        first = number % len(contenders)
        for scenario in scenarios:
            for contender in contenders[first:] + contenders[:first]:
                if scenario.with_peers or contender is PIPO:
                    yield number, scenario, contender
