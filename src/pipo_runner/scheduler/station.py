"""One version's step, the units that are ready for it, and which of them go next."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import attrs

from pipo_runner.flow.moves import Call, Transition
from pipo_runner.flow.pace import Pace
from pipo_runner.flow.setbacks import WAITED_OUT_MS
from pipo_runner.scheduler.gates import OutageGuard, RateLimit

__all__ = ["Attempt", "Station"]

# With 1,000 senders, a turn of the loop lets in 1,000 packets, and a write takes a few turns.
_GROUP_UNITS = 2048
_GROUP_BYTES = 1 << 20
_BATCH_BYTES = 8 << 20


@attrs.define(eq=False)
class Attempt:
    """Units that go together. Writes among them share a target."""

    station: "Station"
    started_at: int
    spare_units: int
    spare_bytes: int
    moves: list[Transition] = attrs.Factory(list)
    leaves_some_out: bool = False  # its pool has more to do straight away

    def fill(self, moves: Iterable[Transition]) -> None:
        """Add them for as long as they fit."""
        units, size, add = self.spare_units, self.spare_bytes, self.moves.append
        for move in moves:
            if units <= 0 or size < 0:
                break
            add(move)
            units -= 1
            size -= move.unit.size
        self.spare_units, self.spare_bytes = units, size


class Station:
    def __init__(self, version: int, step: str, pace: Pace, rate: RateLimit, now: int) -> None:
        self.version = version
        self.step = step
        self.pace = pace
        self.guard = OutageGuard()
        self.over_rate: deque[int] = deque()
        self.recalled = 0  # from `over_rate`, and on their way back
        self.not_before = 0
        self.size = 0
        self._rate = rate
        self._opened_at = now
        self._queues: dict[str | None, deque[Transition]] = {}  # by target, next turn first
        self._halves: list[int] = []  # sizes of the next groups, last first
        self._failing: set[str | None] = set()  # targets whose next attempt takes one unit
        self._has_gone_before = False  # so its batch is not waited for again
        self._is_busy = False  # a tap writes one group at a time, so that halving keeps the order

    def add(self, move: Transition) -> None:
        self.size += 1
        if move.unit.attempts:
            self._has_gone_before = True
        if queue := self._queues.get(move.unit.target):
            queue.append(move)
        else:
            self._queues[move.unit.target] = deque([move])

    def put_back(self, moves: Sequence[Transition]) -> None:
        for move in reversed(moves):
            self._queues.setdefault(move.unit.target, deque()).appendleft(move)
        if moves:
            self._queues = {moves[0].unit.target: deque(), **self._queues}  # its turn again
            self.size += len(moves)
            self._has_gone_before = True

    def halve(self, size: int) -> None:
        self._halves += [size // 2, (size + 1) // 2]

    def try_one_at(self, target: str | None) -> None:
        """Or its whole queue would be sent again for each unit that fails, ahead of the others."""
        if target in self._queues:
            self._failing.add(target)

    def take_all(self) -> list[Transition]:
        moves = [move for queue in self._queues.values() for move in queue]
        self._queues, self._failing, self.size = {}, set(), 0
        return moves

    def take(self, now: int, most: int) -> Attempt | None:
        most = min(most, self._allowance(now), _GROUP_UNITS)
        if batch := self.pace.batch:
            most = min(most, batch[0])
        if most <= 0 or now < self.not_before or self._is_busy:
            return None
        if (target := next(iter(self._queues))) in self._failing:
            self._failing.remove(target)
            most = 1
        elif self._halves:
            most = min(most, self._halves.pop())
        attempt = Attempt(self, now, most, _BATCH_BYTES if batch else _GROUP_BYTES)
        queue = self._queues.pop(target)
        attempt.fill(_until_a_claim_repeats(queue) if self.pace.is_tap else queue)
        self.size -= len(attempt.moves)
        if len(attempt.moves) < len(queue):
            for _ in attempt.moves:
                queue.popleft()
            self._queues[target] = queue
        self._has_gone_before &= bool(self.size)
        return attempt

    def started(self, attempt: Attempt) -> None:
        self._is_busy = self.pace.is_tap
        if self.pace.rate:
            self._rate.take(1 if self.pace.batch else len(attempt.moves))

    def ended(self, attempt: Attempt, units: int, now: int) -> None:
        self._is_busy = False
        if rate := self.pace.rate:
            tokens = 1 if self.pace.batch else units
            self._rate.give_back(tokens, period=rate[1], started_at=attempt.started_at, now=now)

    def follow_the_clock(self, now: int, *, back_by: int) -> None:
        self.not_before = self.not_before and self.not_before - back_by
        self.guard.probe_at = min(self.guard.probe_at, now)
        self._opened_at = min(self._opened_at, now)

    @property
    def held(self) -> int:
        return len(self.guard.held) + len(self.over_rate)

    @property
    def is_watched(self) -> bool:
        """Whether a success here changes anything."""
        return bool(self.pace.rate or self.guard.failed)

    def is_gathering(self, now: int, *, followers: int) -> bool:
        """Whether its batch should still wait for company."""
        assert self.pace.batch
        is_full = self.size + followers >= min(self.pace.batch[0], _GROUP_UNITS)
        if is_full or self._halves or self._has_gone_before:
            return False
        # Further ahead, its units carry the time of a wrong clock.
        return now < self._flush_at <= now + self.pace.batch[1] + WAITED_OUT_MS

    def is_over_rate(self, now: int) -> bool:
        return bool(self.over_rate) or self.size + self.recalled >= self._allowance(now)

    def recall(self, now: int) -> Iterator[int]:
        """Units that were over the rate, and could go now."""
        while self.over_rate and self.size + self.recalled < self._allowance(now):
            self.recalled += 1
            yield self.over_rate.popleft()

    def timers(self) -> Iterator[int | None]:
        """When it may have more to give without being told anything."""
        if self.size:
            yield self.not_before
            yield self._flush_at if self.pace.batch else None
        if self.pace.rate and (self.size or self.over_rate):
            yield self._rate.next_return_at
        if self.guard.held:
            yield self.guard.probe_at

    def can_go_by(self, time: int, now: int) -> bool:
        """Neither a full disk nor an outage is waited for."""
        if not (self.size or self.over_rate) or now < self.not_before:
            return False
        return self._allowance(now) > 0 or (self._rate.next_return_at or now) <= time

    def _allowance(self, now: int) -> int:
        """How many units the rate lets go. A batch is one attempt."""
        if not self.pace.rate:
            return _GROUP_UNITS
        per_token = self.pace.batch[0] if self.pace.batch else 1
        return (self.pace.rate[0] - self._rate.taken(now)) * per_token

    @property
    def _flush_at(self) -> int:
        assert self.pace.batch
        oldest = min(queue[0].unit.step_at for queue in self._queues.values())
        return max(oldest, self._opened_at) + self.pace.batch[1]


def _until_a_claim_repeats(moves: Iterable[Transition]) -> Iterator[Transition]:
    """No check follows a tap, so writes that replace each other need only separate groups."""
    claims = set()
    for move in moves:
        assert isinstance(move.next, Call)
        assert move.next.write
        if (claim := move.next.write.claim) is not None:
            if claim in claims:
                return
            claims.add(claim)
        yield move
