"""Run every job in interleaved rounds, and rank them from the slowest."""

from statistics import median

from benchmarks.harness.markdown import figure, table
from benchmarks.harness.options import Options
from benchmarks.harness.report import Findings
from benchmarks.harness.rounds import interleaved
from benchmarks.steps.jobs import JOBS, PLAIN
from benchmarks.steps.trial import time_job
from pipo_connectors.catalog import BUILT_IN
from pipo_lang.model.pipeline import CONNECTOR_KINDS, NODE_KINDS

__all__ = ["not_timed", "run_steps"]

_IN_OTHER_SUITES = {
    *("split", "window", "join"),
    *(f"via: {name}" for name in ("http", "tail", "command", "pipeline", "kafka", "push")),
    *(f"to: {name}" for name in ("http", "pipeline", "kafka", "postgres")),
}

NOTES = """\
- The plain job moves {records:,} records from `tail` to a file. Each row adds one step to it, or
  changes its input or output, and a slow one gets fewer records.
- Figures are medians of {rounds} interleaved round(s), from the first packet's arrival until the
  last has settled. Every record is checked, at the output and where a tap has put it.
- The web site, the model and the WebSocket are Python stand-ins on the same machine."""


def run_steps(options: Options) -> Findings:
    records = options.size // 100
    trials = {
        job.title: lambda job=job: {job.title: time_job(job, records=records, data=options.data)}
        for job in JOBS
    }
    by_title, failures = interleaved(trials, rounds=options.rounds)
    rates = {title: median(each) for title, each in by_title.items()}
    plain = rates.get(PLAIN.title)
    rows = (
        [title, figure(rates[title]), f"{rates[title] / plain:.2g}x" if plain else ""]
        for title in sorted(rates, key=rates.get)
    )
    ranking = table(["Job", "Packets/s", "Ratio to the plain job"], rows)
    notes = NOTES.format(records=records, rounds=options.rounds)
    return Findings(
        figures=f"## Steps, inputs and outputs\n\n{ranking}\n\n{notes}",
        targets=[],
        skipped=[f"Steps, inputs and outputs that no suite times: {', '.join(not_timed())}"],
        failures=failures,
    )


def not_timed() -> list[str]:
    catalog = {
        "via": BUILT_IN.inputs,
        "tap": BUILT_IN.taps,
        "transform": BUILT_IN.transforms,
        "agent": BUILT_IN.agents,
        "to": BUILT_IN.outputs,
    }
    known = [kind for kind in NODE_KINDS if kind not in CONNECTOR_KINDS]
    known += [f"{key}: {name}" for key, names in catalog.items() for name in names]
    timed = _IN_OTHER_SUITES | {job.title.partition(",")[0] for job in JOBS}
    return [f"`{each}`" for each in known if each not in timed]
