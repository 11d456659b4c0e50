import pytest

from pipo_engine.supervision.backoff import Backoff
from pipo_runner.config.model import RestartSettings


def waits(lives, **settings):
    """A runner that crashes after each of these times, in seconds."""
    backoff, now, given = Backoff(RestartSettings(**settings)), 0, []
    for ran_for in lives:
        now += ran_for
        given.append(backoff.after_crash(now, ran_for=ran_for))
        now += given[-1] or 0
    return given


@pytest.mark.parametrize(
    ("lives", "settings", "expected"),
    [
        ([0] * 6, {}, [1, 2, 4, 8, 16, None]),
        ([0] * 7, {"max_restarts": 9}, [1, 2, 4, 8, 16, 30, 30]),
        ([0, 0, 0, 60, 0], {}, [1, 2, 4, 1, 2]),
        ([0], {"max_restarts": 0}, [None]),
        ([200] * 20, {}, [1] * 20),
        ([70] * 6, {}, [1, 1, 1, 1, 1, None]),
    ],
    ids=[
        "it doubles, then gives up",
        "it is capped",
        "a stable run starts it over",
        "no restarts",
        "rare crashes never add up",
        "frequent ones do, even after stable runs",
    ],
)
def test_the_wait_after_each_crash(lives, settings, expected):
    assert waits(lives, **settings) == expected
