"""The journal and features trials run on a real runner, and lost work gets no figure."""

import shutil

import attrs
import pytest

from benchmarks.features.bulk import time_bulk_operations
from benchmarks.features.flows import BASELINE, FLOWS, time_flow
from benchmarks.harness.failures import WrongResult
from benchmarks.journal.filling import filled_journals
from benchmarks.journal.findings import judge
from benchmarks.journal.trial import Backlog, Figures, run_trial


@pytest.mark.parametrize("flow", FLOWS, ids=lambda flow: flow.title)
def test_each_flow_delivers_every_packet(tmp_path, flow):
    assert time_flow(flow, packets=40, data=tmp_path) > 0


def test_a_flow_that_writes_too_few_rows_has_no_figure(tmp_path):
    with pytest.raises(WrongResult, match="rows are missing"):
        time_flow(attrs.evolve(BASELINE, rows_each=2), packets=10, data=tmp_path)


def test_bulk_operations_do_their_work(tmp_path):
    assert time_bulk_operations(packets=20, data=tmp_path).keys() == {"Purge", "Replay", "Rerun"}


@pytest.mark.skipif(not shutil.which("wrk"), reason="needs wrk")
def test_a_filled_journal_drains_from_a_copy_and_is_filled_once(tmp_path):
    journals = filled_journals(100, cache=tmp_path, data=tmp_path)
    written = journals.paused.stat().st_mtime_ns
    assert run_trial(Backlog.DRAINING, journals, data=tmp_path, seconds=1).rows_per_s > 0
    again = filled_journals(100, cache=tmp_path, data=tmp_path)
    assert again.paused.stat().st_mtime_ns == written


def test_a_backlog_is_judged_by_its_slowest_read_and_beside_its_own_empty_run():
    empty = Figures(
        pending=0,
        start_s=0.5,
        accepted_per_s=100,
        rows_per_s=100,
        peak_mb=50,
        idle={"status": [1], "inspect": [19]},
        loaded={"status": [1], "inspect": [21]},
        commands={},
    )
    full = attrs.evolve(empty, accepted_per_s=79, rows_per_s=80)
    rounds = {(Backlog.DRAINING, 0): [empty], (Backlog.DRAINING, 500): [full]}
    verdicts = {it.what: it.verdict for it in judge(rounds, size=500)}
    assert [what for what, verdict in verdicts.items() if verdict == "missed"] == [
        "500 settled, draining: reads, under intake",
        "500 settled, draining: 202s/s",
    ]
    assert verdicts["500 settled, paused: peak memory"] == "not measured"
