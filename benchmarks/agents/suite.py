"""Run an agent's common calls and its proposals against a real engine."""

from collections.abc import Mapping
from statistics import median

from benchmarks.agents.proposals import CONNECTIONS, time_dry_runs
from benchmarks.agents.site import DEAD, PACKETS, open_site
from benchmarks.agents.tools import time_tools
from benchmarks.harness.markdown import spread, table
from benchmarks.harness.options import Options
from benchmarks.harness.report import Findings
from benchmarks.harness.rounds import interleaved
from benchmarks.harness.targets import against_limit

__all__ = ["run_agents"]

_DRY_RUNS = {"plain": "A proposal", "scripted": "A proposal with a JavaScript function"}
_LIMITS = {
    **{
        f"`{tool}`, ms": (25, "ms")
        for tool in ("get_status", "list_pipelines", "inspect_packet", "list_dlq")
    },
    "`check_pipo`, ms": (100, "ms"),
    **{f"{title}, s": (2, "s") for title in _DRY_RUNS.values()},
    **{f"{title} beside intake, s": (2, "s") for title in _DRY_RUNS.values()},
}


def run_agents(options: Options) -> Findings:
    def trial() -> Mapping[str, float]:
        figures = {}
        with open_site(options.data) as site:
            for tool, timing in time_tools(site, calls=25 * options.seconds).items():
                figures[f"`{tool}`, ms"] = timing.median_ms
                figures[f"`{tool}`, ms of CPU"] = timing.cpu_ms
            for pipeline, title in _DRY_RUNS.items():
                it = time_dry_runs(site, pipeline, seconds=options.seconds / 4)
                figures |= {
                    f"{title}, s": it.alone_s,
                    f"{title}, s of CPU": it.cpu_s,
                    f"{title} beside intake, s": it.beside_intake_s,
                    f"{title}: packets/s before": it.before.per_s,
                    f"{title}: packets/s during": it.during.per_s,
                    f"{title}: worst answer before, ms": it.before.worst_ms,
                    f"{title}: worst answer during, ms": it.during.worst_ms,
                }
        return figures

    figures, failures = interleaved({"Agents": trial}, rounds=options.rounds)
    rows = ([title, spread(each)] for title, each in figures.items())
    return Findings(
        figures=f"## Agents\n\n{table(['Measure', 'Median (range)'], rows)}\n\n"
        f"Tools are called on one kept-alive connection, with `agent.redact` set; `list_dlq` gives "
        f"{DEAD} packets. A proposal is checked, dry-run on {PACKETS:,} packets and applied. "
        f"Intake is {CONNECTIONS} connections through the gateway, each sending flat out.",
        targets=[
            against_limit(title, median(figures[title]) if figures else None, under=most, unit=unit)
            for title, (most, unit) in _LIMITS.items()
        ],
        skipped=[],
        failures=failures,
    )
