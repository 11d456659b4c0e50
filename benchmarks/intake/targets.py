"""What Pipo must reach on the intake job, beside peers from the same run."""

from benchmarks.harness.targets import Target, against_limit, against_peer
from benchmarks.intake.contenders import BARE_LOOP, NODE_RED, PIPO, WITH_FUNCTIONS
from benchmarks.intake.figures import Rounds, summarize
from benchmarks.intake.scenarios import BUSY, LARGE, SINGLE

__all__ = ["judge"]


def judge(rounds: Rounds) -> list[Target]:
    def of(scenario, contender, figure: str) -> float | None:
        measured = rounds.get((scenario.name, contender.name))
        return getattr(summarize(measured), figure) if measured else None

    return [
        against_peer(
            "Verified rows, 64 connections",
            of(BUSY, PIPO, "rows_per_s"),
            of(BUSY, NODE_RED, "rows_per_s"),
            peer="Node-RED",
            goal=("≥", 3),
            unit="rows/s",
        ).limited_by("the GIL, shared by HTTP, task switches, the flow and the journal's rows"),
        against_peer(
            "p99 answer, 64 connections",
            of(BUSY, PIPO, "p99_ms"),
            of(BUSY, NODE_RED, "p99_ms"),
            peer="Node-RED",
            goal=("<", 1 / 3),
            unit="ms",
        ).limited_by("the rate above, since each answer waits for those of 63 other connections"),
        against_peer(
            "Median answer, 1 connection",
            of(SINGLE, PIPO, "p50_ms"),
            of(SINGLE, BARE_LOOP, "p50_ms"),
            peer="bare loop",
            goal=("≤", 2.5),
            unit="ms",
        ),
        against_limit("Idle memory", of(BUSY, PIPO, "idle_mb"), under=45, unit="MB"),
        against_limit("Peak memory", of(BUSY, PIPO, "peak_mb"), under=80, unit="MB"),
        against_limit(
            "Peak memory, 1 MB packets", of(LARGE, PIPO, "peak_mb"), under=150, unit="MB"
        ),
        against_limit("Launch to first 202", of(BUSY, PIPO, "start_s"), under=1, unit="s"),
        *(
            against_peer(
                contender.title,
                of(BUSY, contender, "rows_per_s"),
                of(BUSY, PIPO, "rows_per_s"),
                peer="Pipo with map",
                goal=("≥", 0.6),
                unit="rows/s",
            )
            for contender in WITH_FUNCTIONS
        ),
    ]
