"""Decide what goes wrong, how long each job takes, and when the process dies."""

from random import Random

from conformance.simulation.history import Crashed, require
from tests.support.virtual import EPOCH_MS

_MOST_POINTS = 100_000


class Faults:
    def __init__(self, scenario, history, *, crash_at):
        self.chance = Random(f"faults {scenario.seed}")
        self.is_healed = False
        self.is_dead = False
        self.clock_lag = 0  # in ms; a machine without a battery comes back with an earlier time
        self.victims = set()  # the ids of units whose attempts were made to fail
        self._scenario = scenario
        self._history = history
        self._crash_at = crash_at
        self._lives = iter(scenario.lives)
        self._points_left = 0

    def revive(self):
        if self.is_dead and self._scenario.loses_time:
            self.clock_lag += self.chance.choice([0, 100, 3000])
            self._history.features.add("clock set back")
        self.is_dead, self._points_left = False, next(self._lives, 0)

    def wall_clock(self):
        return EPOCH_MS + self._history.now - self.clock_lag

    def require_alive(self):
        if self.is_dead:
            raise Crashed

    def point(self, name, last_act=lambda: None):
        """The process may die here."""
        self.require_alive()
        history = self._history
        history.points += 1
        require(history.points < _MOST_POINTS, "the runner comes to rest")
        self._points_left -= 1
        is_write = name.endswith(("write", "append"))
        is_hit = is_write and self.chance.random() < self._scenario.fatal_writes
        is_due = (is_hit or not self._points_left) and not self.is_healed
        if is_due or history.points == self._crash_at:
            last_act()
            self.is_dead = True
            history.crashes += 1
            history.features.add(f"crash {name}")
            history.note("CRASH", name)
            raise Crashed

    def seconds(self, job):
        return self.chance.choice(self._scenario.durations[job]) / 1000

    def is_out(self, what):
        return not self.is_healed and self._history.now in self._scenario.outages[what]

    def fails(self, what):
        scenario = self._scenario
        share = scenario.failing_commits if what == "journal" else scenario.failing_share
        return self.is_out(what) or (not self.is_healed and self.chance.random() < share)
