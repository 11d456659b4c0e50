"""The agents' trials run on a real engine, and a stall shows in their figures."""

from benchmarks.agents.proposals import time_dry_runs
from benchmarks.agents.senders import Intake, intake_between
from benchmarks.agents.site import open_site
from benchmarks.agents.tools import time_tools


def test_every_answer_is_as_the_benchmark_expects(tmp_path):
    with open_site(tmp_path) as site:
        assert len(time_tools(site, calls=2)) == 5
        assert time_dry_runs(site, "scripted", seconds=0.1).during.per_s > 0


def test_a_request_that_outlasts_the_window_is_its_worst():
    sent = [(0, 9), (9, 10.5), (10.5, 11), (11, 15), (15, 30)]
    assert intake_between(sent, 10, 12) == Intake(per_s=1, worst_ms=4000)
