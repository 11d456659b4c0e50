import time

import pytest

from pipo_cli.invocation import Invocation
from pipo_cli.operating.cells import age, span
from pipo_cli.operating.progress import ProgressLine
from pipo_lang.values import iso_time


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(None, "-"), (45.9, "45s"), (724, "12m04s"), (7_800, "2h10m"), (273_600, "3d04h")],
)
def test_a_span_has_its_two_largest_units(seconds, text):
    assert span(seconds) == text


@pytest.mark.parametrize(("seconds", "text"), [(-60, "0s ago"), (400, "6m ago"), (9e4, "1d ago")])
def test_an_age_reads_either_form_of_time(seconds, text):
    then = (time.time() - seconds) * 1000
    assert age(then) == age(iso_time(then)) == text


@pytest.mark.parametrize(
    ("reports", "shown"),
    [([(5, 5)], ""), ([(200, 5000), (5000, 5000)], "replay: 200 of 5,000 (4%)\n")],
)
def test_progress_shows_only_for_what_is_not_done_at_once(capsys, reports, shown):
    with ProgressLine(Invocation(as_json=False, plain=True, home=None), "replay") as progress:
        for report in reports:
            progress(*report)
    assert capsys.readouterr() == ("", shown)
