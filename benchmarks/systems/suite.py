"""Run the Kafka drains beside a bare loop, and the intake job into PostgreSQL beside SQLite."""

import importlib.util
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from benchmarks.connectors.streams import Moved
from benchmarks.harness.markdown import spread, table
from benchmarks.harness.options import Options
from benchmarks.harness.report import Findings
from benchmarks.harness.rounds import Trial, interleaved
from benchmarks.harness.targets import Target, against_floor, against_peer
from benchmarks.intake.contender import Contender
from benchmarks.intake.contenders import PIPO
from benchmarks.intake.scenarios import BUSY
from benchmarks.intake.trial import run_trial

__all__ = ["judge", "run_systems"]

TO_KAFKA, TO_POSTGRES, BARE = "Kafka to Kafka", "Kafka to PostgreSQL", "A bare confluent-kafka loop"
SQLITE, POSTGRES = "The intake job into SQLite", "The intake job into PostgreSQL"
_NEEDS = ("confluent_kafka", "psycopg", "pytest")  # the servers are those of the tests
_LONGEST_LOAD_S = 5


def run_systems(options: Options) -> Findings:
    records, figures, failures, skipped = options.size // 20, {}, [], []
    if all(map(importlib.util.find_spec, _NEEDS)):
        with ExitStack() as servers:
            trials = _trials(options, records, servers, skipped)
            figures, failures = interleaved(trials, rounds=options.rounds)
    else:
        skipped.append("Kafka and PostgreSQL: pip install -e '.[dev]'")
    rows = ([title, spread(each)] for title, each in figures.items())
    broker = "the given one" if os.environ.get("PIPO_TEST_KAFKA") else "librdkafka's, in memory"
    notes = f"A backlog has {records:,} records. The broker is {broker}. PostgreSQL syncs."
    return Findings(
        figures=f"## Systems\n\n{table(['Measure', 'Median (range)'], rows)}\n\n{notes}",
        targets=judge(figures),
        skipped=skipped,
        failures=failures,
    )


def judge(figures: Mapping[str, Sequence[float]]) -> list[Target]:
    middle = {title: median(each) for title, each in figures.items()}.get
    return [
        *(
            against_floor(each, middle(f"{each}, records/s"), at_least=10_000, unit="/s")
            for each in (TO_KAFKA, TO_POSTGRES)
        ),
        against_peer(
            POSTGRES,
            middle(f"{POSTGRES}, rows/s"),
            middle(f"{SQLITE}, rows/s"),
            peer="SQLite",
            goal=("≥", 0.7),
            unit="/s",
        ),
    ]


def _trials(
    options: Options, records: int, servers: ExitStack, skipped: list[str]
) -> dict[str, Trial]:
    import pytest

    from benchmarks.systems.bare_kafka import time_bare_kafka
    from benchmarks.systems.drains import drain_into_kafka, drain_into_postgres
    from benchmarks.systems.intake_postgres import into_postgres
    from tests.support.postgres import running_postgres

    def drained(title: str, moved: Moved) -> Mapping[str, float]:
        return {f"{title}, records/s": moved.per_second, f"{title}, peak MB": moved.peak_mb}

    def intake(title: str, contender: Contender) -> Mapping[str, float]:
        seconds, installed = min(options.seconds, _LONGEST_LOAD_S), Path(sys.prefix)
        trial = run_trial(contender, BUSY, installed=installed, data=options.data, seconds=seconds)
        return {f"{title}, rows/s": trial.rows_per_s}

    given = {"records": records, "data": options.data}
    trials: dict[str, Trial] = {
        BARE: lambda: {f"{BARE}, records/s": time_bare_kafka(**given)},
        TO_KAFKA: lambda: drained(TO_KAFKA, drain_into_kafka(**given)),
    }
    try:
        server = servers.enter_context(running_postgres(durable=True))
    except pytest.skip.Exception as missing:
        skipped.append(str(missing))
        return trials
    return trials | {
        TO_POSTGRES: lambda: drained(TO_POSTGRES, drain_into_postgres(server, **given)),
        SQLITE: lambda: intake(SQLITE, PIPO),
        POSTGRES: lambda: intake(POSTGRES, into_postgres(server)),
    }
