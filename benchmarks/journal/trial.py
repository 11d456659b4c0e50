"""One trial: launch a runner on a copy of a journal, read from it, load it, and check its rows."""

import time
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path

import attrs

from benchmarks.harness.failures import WrongResult
from benchmarks.harness.load import Answers
from benchmarks.intake.job import query
from benchmarks.intake.scenarios import BUSY
from benchmarks.journal.filling import Journals, copy_in
from benchmarks.journal.reads import Reads, Timings
from benchmarks.operating.runner import Runner, launched
from benchmarks.operating.variants import PLAIN, TO_HTTP
from benchmarks.operating.workplace import BODY, Workplace, workplace

__all__ = ["Backlog", "Figures", "run_trial"]

_PROOF_OF_RELEASE = 500


class Backlog(StrEnum):
    HELD = "paused"
    DRAINING = "draining"
    DOWN = "destination down"


@attrs.frozen(kw_only=True)
class Figures:
    pending: int
    start_s: float
    accepted_per_s: float
    rows_per_s: float
    peak_mb: float
    idle: Timings
    loaded: Timings
    commands: Timings


def run_trial(backlog: Backlog, journals: Journals | None, *, data: Path, seconds: int) -> Figures:
    """Without `journals`, it is the same situation on an empty journal."""
    source = TO_HTTP if backlog is Backlog.DOWN else PLAIN
    with workplace(data, keyed=backlog is not Backlog.DOWN) as place:
        settled = pending = 0
        if journals:
            copy_in(journals.down if backlog is Backlog.DOWN else journals.paused, place)
            settled, pending = _tally(place)
        at_launch = pending
        if journals and backlog is Backlog.DRAINING:
            with launched(place, source) as runner:
                runner.ask("resume")
                runner.stop()
            pending += 1
            at_launch = _tally(place)[1]

        with launched(place, source) as runner:
            idle, loaded, commands = {}, {}, {}
            if backlog is Backlog.HELD:
                runner.ask("pause")
            if journals:
                reads = Reads(runner)
                reads.time_operations(idle)
            if journals and backlog is Backlog.HELD:
                commands = reads.time_commands()

            before, began = runner.count("delivered"), time.monotonic()
            loads = [_load(runner, seconds, runner.memory.sample)]
            rows_per_s = (runner.count("delivered") - before) / (time.monotonic() - began)
            if journals:
                loads.append(_load(runner, 1, lambda: reads.time_operations(loaded)))
            _release(runner, backlog)
            runner.expect(dead_lettered=0)
            runner.stop()

        owed = pending + 1 + sum(each.accepted for each in loads)
        _audit(place, settled=settled, owed=owed, cut_off=len(loads) * BUSY.connections)
        return Figures(
            pending=at_launch,
            start_s=runner.start_s,
            accepted_per_s=loads[0].accepted / loads[0].seconds,
            rows_per_s=rows_per_s if backlog is Backlog.DRAINING else 0,
            peak_mb=runner.memory.peak_mb,
            idle=idle,
            loaded=loaded,
            commands=commands,
        )


def _load(runner: Runner, seconds: int, watch: Callable[[], object]) -> Answers:
    answers = runner.endpoint.load(
        BODY, connections=BUSY.connections, seconds=seconds, folder=runner.place.data, watch=watch
    )
    if answers.refused or answers.broken or not answers.accepted:
        raise WrongResult(f"it did not accept every request: {answers}")
    return answers


def _release(runner: Runner, backlog: Backlog) -> None:
    """Only the draining trial waits for the whole backlog; the others, until it clearly flows."""
    if backlog is Backlog.DRAINING:
        runner.await_settled()
        return
    enough = runner.count("delivered") + _PROOF_OF_RELEASE
    if backlog is Backlog.HELD:
        runner.ask("resume")
    else:
        runner.place.sink.open()
    runner.await_stats(lambda stats: stats["delivered"] >= enough or not stats["pending"])


def _tally(place: Workplace) -> tuple[int, int]:
    """How many packets are delivered and pending, by the rows and not by the runner's counters."""
    [tally] = query(
        place.journal,
        "select (select count(*) from units where state = 'delivered'),"
        " (select count(*) from units where place is not null)",
    )
    return tally


def _audit(place: Workplace, *, settled: int, owed: int, cut_off: int) -> None:
    delivered, pending = _tally(place)
    delivered -= settled
    if not owed <= delivered + pending <= owed + cut_off:
        raise WrongResult(f"of {owed:,} packets, {delivered:,} are delivered, {pending:,} pending")
    # The stop may come between a write and the journal's record of it.
    place.check_arrivals(delivered, in_flight=pending)
