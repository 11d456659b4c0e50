"""Machines that share a partitioned log. PIPO_TEST_SEEDS=500 runs a longer range."""

import os

import pytest
import trio
from trio.testing import MockClock

from conformance.simulation.consumer_group import Group
from conformance.simulation.history import Violation
from pipo_runner.live.partitions.ledger import Account
from pipo_runner.scheduler.lanes import Lanes
from pipo_runner.scheduler.scheduler import Scheduler

SEEDS = range(int(os.environ.get("PIPO_TEST_SEEDS", "10")))
FEATURES = {"revoke", "crash", "lost home", "drain", "pause", "discarded", "failed commit"}


def features_of(seed, root):
    (root := root / str(seed)).mkdir()
    print("seed", seed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trio._core._run, "_ALLOW_DETERMINISTIC_SCHEDULING", True)
        trio._core._run._r.seed(seed)
        group = Group(seed, root, patch)
        trio.run(group.run, clock=MockClock(autojump_threshold=0))
    return group.features


def test_the_invariants_hold_through_revokes_crashes_and_lost_homes(tmp_path):
    assert set().union(*(features_of(seed, tmp_path) for seed in SEEDS)) >= FEATURES


@pytest.mark.parametrize(
    ("owner", "name", "bug", "invariant"),
    [
        (Account, "_note_letter", lambda *_, **__: None, "no committed offset passes"),
        (Lanes, "has_turn", lambda *_: True, "a lane keeps its order"),
        (Scheduler, "discard", lambda *_: None, "every record settles|nothing is left"),
    ],
    ids=["a forgotten letter", "no lanes", "a lane that is never freed"],
)
def test_a_planted_bug_is_caught(monkeypatch, tmp_path, owner, name, bug, invariant):
    monkeypatch.setattr(owner, name, bug)
    with pytest.raises(BaseExceptionGroup) as raised:
        [features_of(seed, tmp_path) for seed in SEEDS]
    assert raised.group_contains(Violation, match=invariant)
