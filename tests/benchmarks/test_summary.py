"""The command ends with one table of every suite's targets."""

import signal
import sys

from benchmarks import __main__ as command
from benchmarks.harness.failures import Unavailable
from benchmarks.harness.report import Findings
from benchmarks.harness.targets import against_limit


def finding(*targets):
    return lambda options: Findings(figures="figures", targets=targets, skipped=[], failures=[])


def lacking(options):
    raise Unavailable("missing wrk")


def test_a_suite_that_cannot_run_fails_the_run_and_the_others_are_judged(
    tmp_path, monkeypatch, capsys
):
    missed = against_limit("slow", 5, under=4, unit="s").limited_by("imports")
    suites = {"a": finding(against_limit("quick", 1, under=4, unit="s")), "b": lacking}
    monkeypatch.setattr(command, "SUITES", suites | {"c": finding(missed)})
    monkeypatch.setattr(sys, "argv", ["benchmarks", "--data", str(tmp_path)])
    monkeypatch.setattr(signal, "signal", lambda number, handler: None)

    assert command.main() == 1
    lines = capsys.readouterr().out.splitlines()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if "|" in line]
    assert rows[2:] == [
        ["a", "quick", "< 4 s", "1 s", "", "", "met"],
        ["c", "slow", "< 4 s", "5 s", "", "", "missed by 25.0%: imports"],
    ]
    assert "- The b suite cannot run: missing wrk" in lines
