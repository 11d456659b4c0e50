from datetime import UTC, datetime

import pytest

from pipo_connectors.timetable import Timetable
from pipo_connectors.timing import Timed, timing_problems

BERLIN = "Europe/Berlin"


def ms(utc):
    return int(datetime.fromisoformat(utc).replace(tzinfo=UTC).timestamp() * 1000)


@pytest.mark.parametrize(
    ("cron", "zone", "after", "ticks"),
    [
        ("0 3 * * *", None, "2027-01-01 03:00", ["2027-01-02 03:00"]),
        ("0 3 * * *", None, "2027-01-01 02:59:59.999", ["2027-01-01 03:00"]),
        ("0 9 * feb MON", "Asia/Kolkata", "2027-01-01", ["2027-02-01 03:30", "2027-02-08 03:30"]),
        ("0 0 * * SAT-SUN", None, "2027-01-02", ["2027-01-03", "2027-01-09"]),
        ("0 0 * * SUN-SUN", None, "2027-01-03", ["2027-01-10"]),
        ("0 0 13 * FRI", None, "2027-01-09", ["2027-01-13", "2027-01-15"]),
        ("30 2 * * *", BERLIN, "2027-03-27 12:00", ["2027-03-28 01:00", "2027-03-29 00:30"]),
        ("0,30 2 * * *", BERLIN, "2027-03-27 12:00", ["2027-03-28 01:00", "2027-03-29 00:00"]),
        ("30 2 * * *", BERLIN, "2027-10-30 12:00", ["2027-10-31 00:30", "2027-11-01 01:30"]),
        ("30 2 * * *", BERLIN, "2027-10-31 01:10", ["2027-11-01 01:30"]),
    ],
)
def test_ticks(cron, zone, after, ticks):
    timetable, at = Timetable(Timed(cron=cron, timezone=zone)), ms(after)
    assert [at := timetable.next_after(at) for _ in ticks] == list(map(ms, ticks))


@pytest.mark.parametrize("night", ["2027-03-27 23:00", "2027-10-30 23:00"])
def test_a_step_in_minutes_keeps_real_time_while_the_clocks_change(night):
    timetable = Timetable(Timed(cron="*/10 * * * *", timezone=BERLIN))
    for at in range(ms(night), ms(night) + 5 * 3_600_000, 600_000):
        assert timetable.next_after(at) == at + 600_000


@pytest.mark.parametrize(
    ("by", "tick"),
    [
        ("2001-01-01 00:00", "2001-01-01 00:00"),
        ("2001-01-01 00:01", "2001-01-01 00:01"),
        ("2027-01-05 10:00:59.999", "2027-01-05 10:00"),
        ("2027-06-01", "2027-01-31 23:59"),
    ],
)
def test_the_latest_of_many_ticks(by, tick):
    assert Timetable(Timed(cron="* * * JAN *")).latest_by(ms(by), since=ms("2001-01-01")) == ms(
        tick
    )


@pytest.mark.parametrize("zone", ["Mars/Olympus", "Europe", "", "../UTC", "+02:00", "a\0"])
def test_an_unknown_zone_is_an_error(zone):
    (problem,) = timing_problems(Timed(cron="* * * * *", timezone=zone))
    assert (problem.code, problem.path) == ("P038", ("timezone",))


def test_an_interval_takes_no_zone():
    (problem,) = timing_problems(Timed(every="1d", timezone=BERLIN))
    assert "no effect" in problem.message
