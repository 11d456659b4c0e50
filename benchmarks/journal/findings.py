"""The journal suite's tables, and its verdicts."""

from collections.abc import Mapping, Sequence
from statistics import median

from benchmarks.harness.markdown import figure, spread, table
from benchmarks.harness.targets import UNPROFILED, Target, against_limit, against_peer
from benchmarks.journal.reads import Timings
from benchmarks.journal.trial import Backlog, Figures

__all__ = ["Rounds", "judge", "render_figures"]

Rounds = Mapping[tuple[Backlog, int], Sequence[Figures]]
"""Each round's figures, by the backlog's situation and the number of settled packets."""

_LOADS = {"idle": "no intake", "loaded": "under intake"}
_CAUSES = {
    Backlog.DRAINING: "each new packet is read back, and senders get less than delivery does"
}

NOTES = """\
- A runner wrote each journal, and each trial has a fresh copy, still in the page cache, and an
  empty output table. Figures are medians over the rounds; the tenth size has one round.
- Both rates cover the same {seconds} s of wrk on 64 connections. Rows include the backlog's.
  Ratios are to an empty journal in the same situation.
- Operations are timed from connecting to the parsed answer, as median (worst). The worst includes
  the runner's first answer. The verdict is on the slowest median.
- Draining runs to the end. The other backlogs are released until 500 packets have arrived. Every
  row is checked, and every accepted packet must be delivered or pending."""


def render_figures(rounds: Rounds, *, seconds: int) -> str:
    rates, reads, commands, titles = [], [], [], []
    for (backlog, settled), trials in sorted(rounds.items()):
        label = [backlog, f"{settled:,}"]
        line = [*label, f"{_median(trials, 'pending'):,.0f}", figure(_median(trials, "start_s"))]
        for rate in ("accepted_per_s", "rows_per_s"):
            ours, empty = _median(trials, rate), _median(rounds.get((backlog, 0), []), rate)
            line.append(spread([getattr(each, rate) for each in trials]) if ours else "")
            line.append(f"{ours / empty:.2f}x" if settled and empty else "")
        rates.append([*line, figure(max(each.peak_mb for each in trials))])
        for name, load in _LOADS.items():
            if timings := _pooled(trials, name):
                titles = list(timings)
                cells = [f"{figure(median(ms))} ({figure(max(ms))})" for ms in timings.values()]
                reads.append([*label, load, *cells])
        for title, ms in _pooled(trials, "commands").items():
            commands.append([title, f"{settled:,}", spread(ms)])
    header = ["Backlog", "Settled"]
    measures = ["Pending at launch", "First 202 s", "202s/s", "Ratio", "Rows/s", "Ratio", "Peak MB"]
    return "\n\n".join(
        [
            "## Journal",
            table([*header, *measures], rates),
            table([*header, "Operations, ms", *titles], reads),
            table(["Command", "Settled", "Launch to exit, ms"], sorted(commands)),
            NOTES.format(seconds=seconds),
        ]
    )


def judge(rounds: Rounds, *, size: int) -> list[Target]:
    targets = []
    for backlog in Backlog:
        full, empty = rounds.get((backlog, size), []), rounds.get((backlog, 0), [])
        title = f"{size:,} settled, {backlog}"
        start_s = _median(full, "start_s")
        targets.append(against_limit(f"{title}: first 202", start_s, under=1, unit="s"))
        for name, load in _LOADS.items():
            ms = max(map(median, _pooled(full, name).values()), default=None)
            targets.append(against_limit(f"{title}: reads, {load}", ms, under=20, unit="ms"))
        rates = {"accepted_per_s": "202s/s"}
        if backlog is Backlog.DRAINING:
            rates["rows_per_s"] = "rows/s"
        targets += [
            against_peer(
                f"{title}: {unit}",
                _median(full, rate),
                _median(empty, rate),
                peer="empty",
                goal=("≥", 0.8),
                unit=unit,
            ).limited_by(_CAUSES.get(backlog, UNPROFILED))
            for rate, unit in rates.items()
        ]
        peak = max((each.peak_mb for each in full), default=None)
        memory = against_limit(f"{title}: peak memory", peak, under=80, unit="MB")
        targets.append(memory.limited_by("Python and its imports, which are over half of it"))
    return targets


def _median(trials: Sequence[Figures], name: str) -> float | None:
    return median(getattr(each, name) for each in trials) if trials else None


def _pooled(trials: Sequence[Figures], name: str) -> Timings:
    pooled: Timings = {}
    for each in trials:
        for title, ms in getattr(each, name).items():
            pooled.setdefault(title, []).extend(ms)
    return pooled
