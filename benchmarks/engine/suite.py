"""Run the gateway beside the runner's own port and Node-RED, and a fleet of idle pipelines."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.engine.fleet import measure_fleet
from benchmarks.engine.gateway import THROUGH_THE_GATEWAY
from benchmarks.harness.failures import Unavailable
from benchmarks.harness.markdown import spread, table
from benchmarks.harness.options import Options
from benchmarks.harness.programs import WRK, require
from benchmarks.harness.report import Findings
from benchmarks.harness.rounds import Trial, interleaved
from benchmarks.harness.targets import Target, against_limit, against_peer
from benchmarks.intake.contender import Contender
from benchmarks.intake.contenders import NODE_RED, PIPO
from benchmarks.intake.scenarios import BUSY, LARGE, SINGLE
from benchmarks.intake.suite import installed_at
from benchmarks.intake.trial import run_trial

__all__ = ["run_engine"]

GATEWAY, DIRECT, PEER = "Through the gateway", "At the runner's own port", "Node-RED"
STATUS, MEMORY, IDLE = (
    "`pipo status`, s",
    "Each further idle pipeline, MB of PSS",
    "The engine and all of them idle, % of a core",
)


def run_engine(options: Options) -> Findings:
    require(WRK)
    size = max(options.size // 20_000, 2)

    def intake(title: str, contender: Contender, installed: Path) -> Mapping[str, float]:
        def run(scenario):
            seconds = scenario.seconds(options.seconds)
            return run_trial(
                contender, scenario, installed=installed, data=options.data, seconds=seconds
            )

        busy = run(BUSY)
        figures = {f"{title}, rows/s": busy.rows_per_s, f"{title}, p99 ms": busy.p99_ms}
        if contender is not NODE_RED:
            figures[f"{title}, p50 ms on 1 connection"] = run(SINGLE).p50_ms
            figures[f"{title}, 1 MB rows/s"] = run(LARGE).rows_per_s
        return figures

    def fleet() -> Mapping[str, float]:
        it = measure_fleet(size, seconds=options.seconds * 2.5, data=options.data)
        return {
            STATUS: it.status_s,
            "The engine with one pipeline, MB of PSS": it.first_pss_mb,
            MEMORY: it.further_pss_mb,
            IDLE: it.idle_percent,
            "After a power cut, until all take packets, s": it.back_up_s,
        }

    trials: dict[str, Trial] = {"The fleet": fleet}
    skipped = []
    for title, contender in ((GATEWAY, THROUGH_THE_GATEWAY), (DIRECT, PIPO), (PEER, NODE_RED)):
        try:
            if contender is not NODE_RED or contender.name in options.only:
                trials[title] = partial(
                    intake, title, contender, installed_at(contender, options.cache)
                )
        except Unavailable as error:
            skipped.append(f"{title}: {error}")
    figures, failures = interleaved(trials, rounds=options.rounds)
    rows = ([title, spread(each)] for title, each in figures.items())
    return Findings(
        figures=f"## The engine\n\n{table(['Measure', 'Median (range)'], rows)}\n\n"
        f"The fleet has {size} pipelines.",
        targets=_targets(figures),
        skipped=skipped,
        failures=failures,
    )


def _targets(figures: Mapping[str, Sequence[float]]) -> list[Target]:
    def middle(title: str) -> float | None:
        return median(figures[title]) if title in figures else None

    ours = middle(f"{GATEWAY}, rows/s")
    return [
        *(
            against_peer(
                GATEWAY,
                ours,
                middle(f"{title}, rows/s"),
                peer=peer,
                goal=("≥", goal),
                unit="rows/s",
            )
            for title, peer, goal in ((PEER, PEER, 1), (DIRECT, "direct", 0.6))
        ),
        against_limit(STATUS, middle(STATUS), under=0.25, unit="s"),
        against_limit(MEMORY, middle(MEMORY), under=20, unit="MB"),
        against_limit(IDLE, middle(IDLE), under=3, unit="%"),
    ]
