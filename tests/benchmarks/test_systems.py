"""The Kafka and PostgreSQL trials run on real parts, and a wrong result gets no figure."""

import sys
from pathlib import Path

import pytest

from benchmarks.harness.failures import WrongResult
from benchmarks.intake.scenarios import BUSY
from benchmarks.intake.trial import run_trial
from benchmarks.systems.backlog import BIO, require_each_in_order
from benchmarks.systems.bare_kafka import time_bare_kafka
from benchmarks.systems.drains import drain_into_kafka, drain_into_postgres
from benchmarks.systems.intake_postgres import into_postgres
from benchmarks.systems.suite import judge
from tests.support.process import require_program


def test_a_backlog_drains_into_kafka_with_and_without_pipo(tmp_path):
    assert drain_into_kafka(records=1200, data=tmp_path).per_second > 0
    assert time_bare_kafka(records=1200, data=tmp_path) > 0


def test_a_backlog_drains_into_postgres(tmp_path, postgres):
    assert drain_into_postgres(postgres.server, records=1200, data=tmp_path).per_second > 0


def test_the_intake_job_runs_into_postgres(tmp_path, postgres):
    require_program("wrk", "apt-get install wrk")
    given = {"installed": Path(sys.prefix), "data": tmp_path, "seconds": 1}
    assert run_trial(into_postgres(postgres.server), BUSY, **given).rows > 1


@pytest.mark.parametrize(
    ("numbers", "name", "complaint"),
    [
        (range(1000), "Ada 123", "not each of"),
        ([*range(1001), 1000], "Ada 123", "not each of"),
        ([1000, *range(1000)], "Ada 123", "came after"),
        (range(1001), "  Ada 123 ", "arrived as"),
    ],
)
def test_a_loss_a_repeat_a_swap_or_a_wrong_value_is_noticed(numbers, name, complaint):
    person = {"name": name, "age": 36, "bio": BIO, "adult": True}
    with pytest.raises(WrongResult, match=complaint):
        require_each_in_order(((f"person-{n % 1000}", {"n": n, **person}) for n in numbers), 1001)


def test_only_what_was_measured_can_be_met():
    figures = {"Kafka to Kafka, records/s": [10_000], "Kafka to PostgreSQL, records/s": [9_999]}
    assert [each.verdict for each in judge(figures)] == ["met", "missed", "not measured"]
