"""Judge each effect of one life as it begins: its data, version, lane, pause, rate and number."""

import math
from collections import defaultdict
from contextlib import contextmanager

from conformance.simulation.history import require
from conformance.simulation.model import unmarked

_CURSORS = {"output": ("$output", "$batch"), "dead_letter": ("$dead_letter",)}
_RELEASING = {"packet.escalated", "delivery.awaiting_ack", "output.batched"}


class Effects:
    def __init__(self, world):
        self._world = world
        self._definition = world.scenario.pipeline.definition
        self._starts = defaultdict(list)  # by step
        self._calls = 0
        self.resuming = 0
        self.resumed_at = -math.inf

    def begin(self, step, mark, group, *, is_batch=False):
        """`group` has each unit's data by its id, in the order of the write."""
        world, ledger = self._world, self._world.ledger
        names = [ledger.name(id) for id in group]
        world.history.note("effect", step, mark, *names)
        if not (is_batch or ledger.paused_at is None or self.resuming):
            # What was handed out in the very moment of the pause may still begin.
            has_ended = self.resumed_at >= ledger.paused_at or world.history.now <= ledger.paused_at
            require(has_ended, "nothing begins in a pause", step, names)
        if step == "dead_letter":
            return
        self._judge_rate(step, 1 if is_batch else len(group))
        ahead = set()
        for (id, data), name in zip(group.items(), names, strict=True):
            row = ledger.units.get(id)
            is_there = row in ledger.pending and row.cursor in self._cursors_of(step)
            is_due = is_there and row.state not in ("escalated", "blocked")
            require(is_due, "an effect follows its commit", step, name, row)
            require(row.wake_at <= world.faults.wall_clock(), "a retry waits", step, name)
            expected = ledger.fates[row.packet].inputs[row.branch, step]
            require(unmarked(data) in expected, "a step gets the right data", name, data, expected)
            marks = {mark} if row.packet in ledger.moved else {mark, data["mark"]} - {"-"}
            require(marks == {world.mark_of(row.version)}, "a unit runs on its version", name, mark)
            self._judge_lane(row, ahead, is_batch)
            ahead.add(id)

    @contextmanager
    def calling(self):
        self._calls += 1
        try:
            require(self._calls <= self._definition["concurrency"], "concurrency bounds the calls")
            yield
        finally:
            self._calls -= 1

    def _cursors_of(self, step):
        """A packet that was accepted in a pause goes straight from its input to its first step."""
        is_first = "input" in self._block_of(step)["from"]
        return (*_CURSORS.get(step, (step,)), *["input"] * is_first)

    def _block_of(self, step):
        return self._definition["nodes"].get(step, self._definition["output"])

    def _judge_rate(self, step, attempts):
        now = self._world.history.now
        if rate := self._block_of(step).get("rate"):
            recent = [at for at in self._starts[step] if at > now - 1000] + [now] * attempts
            self._starts[step] = recent
            require(len(recent) <= int(rate.removesuffix("/s")), "a rate holds", step, recent)

    def _judge_lane(self, row, ahead, is_batch):
        ledger, is_keyed = self._world.ledger, "order_by" in self._definition
        lane, place = ledger.lane_of(row), ledger.places[row.packet]
        if lane is None:
            return
        for other in ledger.pending:
            if other.kind == "letter" or other.state == "branched" or other.id in ahead:
                continue
            if is_keyed:
                holds = ledger.lane_of(other) == lane
            else:
                releases = ledger.passed[other.id] & _RELEASING
                waits_in_batch = releases == {"output.batched"} and other.cursor == "$batch"
                holds = not releases or (is_batch and waits_in_batch)
            passes = holds and ledger.places[other.packet] < place
            names = ledger.name(row.id), "passed", ledger.name(other.id)
            require(not passes, "a lane keeps its order", *names, other.state, other.cursor)
