import pytest

from pipo_engine.access.limits import Limit, Sender, network_of
from pipo_lang.errors import PipoError

EVE = Sender("eve")


@pytest.fixture
def limit():
    return Limit(free=5, per_minute=30)


def wait_of(limit, sender, now):
    try:
        limit.count(sender, now)
    except PipoError as error:
        return error.extra["retry_after"]
    return 0


def test_after_five_attempts_the_wait_doubles_up_to_fifteen_minutes(limit):
    assert [wait_of(limit, EVE, 0) for _ in range(5)] == [0] * 5
    now = 0
    for expected in (30, 60, 120, 240, 480, 900, 900):
        assert wait_of(limit, EVE, now) == expected
        assert wait_of(limit, EVE, now + expected - 0.2) == 1
        now += expected
        assert wait_of(limit, EVE, now) == 0
    assert wait_of(limit, Sender("ada"), now) == 0


def test_a_right_attempt_clears_the_count_and_uses_none_of_the_overall_limit(limit):
    for _ in range(4):
        limit.count(EVE, 0)
    for _ in range(100):
        limit.forgive(limit.count(EVE, 1))
    assert [wait_of(limit, EVE, 2) for _ in range(6)] == [0, 0, 0, 0, 0, 30]


def test_a_quiet_hour_clears_the_count(limit):
    for _ in range(5):
        limit.count(EVE, 0)
    assert [wait_of(limit, EVE, 3600) for _ in range(6)] == [0, 0, 0, 0, 0, 30]


def test_strangers_share_thirty_attempts_in_any_minute(limit):
    for second in range(30):
        limit.count(Sender(str(second)), second)
    assert wait_of(limit, EVE, 45) == 15
    assert [wait_of(limit, EVE, 60) for _ in range(2)] == [0, 1]


def test_a_known_browser_is_held_up_only_by_its_own_attempts(limit):
    for number in range(30):
        limit.count(Sender(str(number // 5)), 0)
    known = Sender("0", is_known=True)
    assert [wait_of(limit, known, 1) for _ in range(6)] == [0, 0, 0, 0, 0, 30]


def test_a_flood_of_addresses_takes_bounded_memory(limit):
    for number in range(50_000):
        wait_of(limit, Sender(str(number)), number / 2)
    assert len(limit) <= 30 * 60


@pytest.mark.parametrize(
    ("one", "other", "are_one"),
    [
        ("2001:db8:0:1::1", "2001:db8:0:1:ffff::2", True),
        ("2001:db8:0:1::1", "2001:db8:0:2::1", False),
        ("fe80::1%eth0", "fe80::2%eth0", True),
        ("192.0.2.1", "192.0.2.2", False),
        ("::ffff:192.0.2.1", "192.0.2.1", True),
        ("::ffff:192.0.2.1", "::ffff:192.0.2.2", False),
    ],
)
def test_an_ipv6_network_counts_as_one_sender(one, other, are_one):
    assert (network_of(one) == network_of(other)) == are_one
