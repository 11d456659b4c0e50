"""The wide suites run on the real product, and notice an answer that is wrong."""

import re

import attrs
import pytest

from benchmarks.harness.failures import WrongResult
from benchmarks.interfaces.calls import matches
from benchmarks.steps.jobs import JOBS
from benchmarks.steps.trial import time_job


def test_a_job_has_a_rate_only_if_its_step_did_the_work(tmp_path):
    [job] = (each for each in JOBS if each.title == "tap: http")
    assert time_job(job, records=50, data=tmp_path) > 0
    with pytest.raises(WrongResult, match="it lacks"):
        time_job(attrs.evolve(job, node=None), records=50, data=tmp_path)


@pytest.mark.parametrize(
    ("expected", "is_right"),
    [
        ({"total": 2, "packets": 2}, True),
        ({"packets": [{"id": "b"}], "log": re.compile("start")}, True),
        ({"total": 3}, False),
        ({"packets": 1}, False),
        ({"packets": [{"id": "c"}]}, False),
        ({"log": re.compile("stop")}, False),
        ({"next": None}, False),
    ],
)
def test_an_answer_must_hold_all_that_is_expected(expected, is_right):
    answer = {"total": 2, "packets": [{"id": "a"}, {"id": "b"}], "log": "it started"}
    assert matches(answer, expected) is is_right
