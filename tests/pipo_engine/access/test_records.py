import attrs
import pytest

from pipo_engine.access.passwords import hash_password, is_password
from pipo_engine.access.records import Logins, Session
from pipo_engine.access.reset_links import ResetLinks

MINUTE = 60_000
DAY = 24 * 60 * MINUTE


@pytest.fixture
def owner(account):
    return account.owner()


def session(digest, owner, now=0):
    return Session.begun(digest, owner, ip="192.0.2.1", agent="", now=now)


def test_a_session_ends_fourteen_days_after_its_last_use_or_with_its_epoch(owner):
    logins = Logins(sessions=(session("a", owner), session("b", owner))).used("a", 10 * DAY)
    assert logins.find("b", owner, 14 * DAY - 1)
    assert not logins.find("b", owner, 14 * DAY)
    assert logins.find("a", owner, 24 * DAY - 1)
    assert not logins.find("a", owner, 24 * DAY)
    assert not logins.live(owner.logged_out(), 0)


def test_the_session_and_the_browser_unused_for_longest_make_room(owner):
    logins = Logins()
    for now in range(60):
        logins = logins.begun(session(str(now), owner, now), str(now), owner, now).used("0", now)
    assert {each.digest for each in logins.sessions} == {"0", *map(str, range(11, 60))}
    assert logins.devices == tuple(map(str, range(40, 60)))


def test_a_login_that_a_reset_overtakes_gets_no_session_and_undoes_nothing(account, owner):
    account.reset("grace", owner.password_hash, 0)
    assert not account.log_in(owner, owner, session("a", owner), "device", 0)
    assert not account.files.read_logins().sessions
    assert account.owner().username == "grace"


def test_three_links_are_out_at_most_each_for_thirty_minutes(owner):
    links = ResetLinks()
    first, *_, third, fourth = (links.issue(owner, now) for now in range(4))
    assert fourth is None
    assert links.admits(first, owner, 30 * MINUTE - 1)
    assert not links.admits(first, owner, 30 * MINUTE)
    assert links.admits(third, owner, 30 * MINUTE)
    assert links.issue(owner, 30 * MINUTE)


def test_a_new_address_ends_the_links_to_the_old_one(owner):
    links = ResetLinks()
    assert not links.admits(links.issue(owner, 0), attrs.evolve(owner, email="a@b.example"), 0)


def test_a_password_is_the_same_however_its_accents_are_composed():
    hashed = hash_password("caf\u00e9 au lait")
    assert hashed.startswith("$argon2id$v=19$m=65536,")
    assert is_password("cafe\u0301 au lait", hashed)
