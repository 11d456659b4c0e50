"""Run the connectors in interleaved rounds, beside the plain intake job and a bare httpx loop."""

import sys
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.connectors.bare_httpx import time_bare_httpx
from benchmarks.connectors.chain import CHAIN
from benchmarks.connectors.idle_watch import idle_share_of_a_core
from benchmarks.connectors.streams import STREAMS, time_http_output, time_stream
from benchmarks.harness.markdown import spread, table
from benchmarks.harness.options import Options
from benchmarks.harness.report import Findings
from benchmarks.harness.rounds import Trial, interleaved
from benchmarks.harness.targets import Target, against_limit, against_peer
from benchmarks.intake.contender import Contender
from benchmarks.intake.contenders import PIPO
from benchmarks.intake.scenarios import BUSY
from benchmarks.intake.trial import run_trial

__all__ = ["run_connectors"]

INTAKE, CHAINED, WATCHING = (
    "The intake job, rows/s",
    "A chain of two, rows/s",
    "An idle watch, % CPU",
)
CONCURRENCIES = (4, 64)


def run_connectors(options: Options) -> Findings:
    records, data = options.size // 2, options.data

    def intake(title: str, contender: Contender) -> Mapping[str, float]:
        given = {"installed": Path(sys.prefix), "data": data, "seconds": options.seconds}
        return {title: run_trial(contender, BUSY, **given).rows_per_s}

    def stream(name: str) -> Mapping[str, float]:
        tenth = time_stream(name, records=records // 10, data=data)
        whole = time_stream(name, records=records, data=data)
        return {
            f"{name}, records/s": whole.per_second,
            f"{name}, peak MB": whole.peak_mb,
            f"{name}, peak MB at a tenth": tenth.peak_mb,
        }

    def posting(concurrency: int) -> Mapping[str, float]:
        given = {"records": records // 50, "data": data}
        return {
            f"http output at {concurrency}, requests/s": time_http_output(concurrency, **given),
            f"httpx at {concurrency}, requests/s": time_bare_httpx(concurrency, **given),
        }

    def watching() -> Mapping[str, float]:
        seconds = options.seconds * 4
        return {WATCHING: idle_share_of_a_core(files=records // 10, seconds=seconds, data=data)}

    trials: dict[str, Trial] = {
        INTAKE: partial(intake, INTAKE, PIPO),
        CHAINED: partial(intake, CHAINED, CHAIN),
        **{name: partial(stream, name) for name in STREAMS},
        **{f"http output at {each}": partial(posting, each) for each in CONCURRENCIES},
        WATCHING: watching,
    }
    figures, failures = interleaved(trials, rounds=options.rounds)
    rows = ([title, spread(each)] for title, each in figures.items())
    notes = (
        f"Streams move {records:,} records to a file, and the watch has {records // 10:,} files."
    )
    return Findings(
        figures=f"## Connectors\n\n{table(['Measure', 'Median (range)'], rows)}\n\n{notes}",
        targets=_targets(figures),
        skipped=[],
        failures=failures,
    )


def _targets(figures: Mapping[str, Sequence[float]]) -> list[Target]:
    def compare(ours: str, theirs: str, peer: str, goal: tuple, unit: str = "/s") -> Target:
        return against_peer(ours, middle(ours), middle(theirs), peer=peer, goal=goal, unit=unit)

    def middle(title: str) -> float | None:
        return median(figures[title]) if title in figures else None

    return [
        *(compare(f"{each}, records/s", INTAKE, "the intake job", ("≥", 2)) for each in STREAMS),
        *(
            compare(f"{each}, peak MB", f"{each}, peak MB at a tenth", "a tenth", ("≤", 1.2), "MB")
            for each in STREAMS
        ),
        *(
            compare(
                f"http output at {each}, requests/s",
                f"httpx at {each}, requests/s",
                "httpx",
                ("≥", 0.7),
            )
            for each in CONCURRENCIES
        ),
        compare(CHAINED, INTAKE, "the intake job", ("≥", 0.4)),
        against_limit(WATCHING, middle(WATCHING), under=5, unit="%"),
    ]
