"""Run the features in interleaved rounds. One with a wrong trial loses all its figures."""

from collections.abc import Mapping, Sequence
from statistics import median

from benchmarks.features.bulk import time_bulk_operations
from benchmarks.features.flows import BASELINE, FLOWS, HTTP, time_flow, time_node_red
from benchmarks.harness.failures import Unavailable
from benchmarks.harness.installs import install
from benchmarks.harness.markdown import spread, table
from benchmarks.harness.options import Options
from benchmarks.harness.report import Findings
from benchmarks.harness.rounds import Trial, interleaved
from benchmarks.intake.contenders.node_red import NODE_RED

__all__ = ["run_features"]

PEER = f"{HTTP.title} in {NODE_RED.title}"

NOTES = """\
- Figures are medians of {rounds} interleaved round(s) of {packets:,} packets, fewer for the slow
  flows, on 64 connections. They run from the first request until the last packet has settled.
- The sender and the HTTP sink are Python, so the plain job's rate is not the intake suite's.
- Every row is checked, and there must be exactly as many as were sent.
- Node-RED is warmed up first. It journals nothing, and answers once the sink has."""


def run_features(options: Options) -> Findings:
    packets = max(100, options.size // 50)
    given = {"packets": packets, "data": options.data}
    skipped = []
    trials: dict[str, Trial] = {
        flow.title: lambda flow=flow: {flow.title: time_flow(flow, **given)} for flow in FLOWS
    }
    if NODE_RED.name in options.only:
        try:
            installed = install(NODE_RED.name, NODE_RED.recipe, cache=options.cache)
            trials[PEER] = lambda: {PEER: time_node_red(installed, **given)}
        except Unavailable as error:
            skipped.append(f"{PEER}: {error}")
    trials["Bulk operations"] = lambda: time_bulk_operations(**given)

    by_title, failures = interleaved(trials, rounds=options.rounds)
    notes = NOTES.format(rounds=options.rounds, packets=packets)
    return Findings(
        figures=f"## Features\n\n{_render(by_title)}\n\n{notes}",
        targets=[],
        skipped=skipped,
        failures=failures,
    )


def _render(rates: Mapping[str, Sequence[float]]) -> str:
    plain = rates.get(BASELINE.title)
    return table(
        ["Feature", "Packets/s (range)", "Ratio to the plain job"],
        (
            [title, spread(each), f"{median(each) / median(plain):.2f}x" if plain else ""]
            for title, each in rates.items()
        ),
    )
