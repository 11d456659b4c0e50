"""Start the attempts that the scheduler has ready, as far as each pool has room for them."""

from typing import NoReturn

import attrs
import trio

from pipo_connectors.capabilities.spend import OverBudget
from pipo_connectors.failures import StepError
from pipo_lang.values import Value
from pipo_runner.flow.advance import advance
from pipo_runner.flow.moves import PERMITTED, Call, Permit, Returned, Transition
from pipo_runner.flow.pace import Pool
from pipo_runner.flow.units import DEAD_LETTER, OUTPUT
from pipo_runner.journal.rows import Rows
from pipo_runner.journal.statements import set_intent
from pipo_runner.live.calls import Calls
from pipo_runner.live.commits import Commits
from pipo_runner.live.connecting import Version
from pipo_runner.live.destination import Destination, unexpected
from pipo_runner.live.gathering.gathering import Gathering
from pipo_runner.live.inputs.admission import Admission
from pipo_runner.live.outcomes import Outcomes
from pipo_runner.live.reads import Reads
from pipo_runner.live.recording import Recording
from pipo_runner.live.remote import Remote
from pipo_runner.live.threads import Threads
from pipo_runner.live.versions import Versions
from pipo_runner.live.waiting import Bell, Clock
from pipo_runner.scheduler.scheduler import Scheduler
from pipo_runner.scheduler.station import Attempt

__all__ = ["Attempts"]

_GATHER_S = 0.02


@attrs.define(eq=False)
class Attempts:
    _versions: Versions
    _scheduler: Scheduler
    _rows: Rows
    _commits: Commits
    _recording: Recording
    _outcomes: Outcomes
    _reads: Reads
    _calls: Calls
    _admission: Admission
    _gathering: Gathering
    _threads: Threads
    _now: Clock
    _free: dict[Pool, int] = attrs.Factory(dict)
    _under_way: set[Attempt] = attrs.Factory(set)
    _nursery: trio.Nursery | None = None
    _alarm: Bell = attrs.Factory(Bell)
    _alarm_at: int | None = None

    async def run(self) -> NoReturn:
        # A file or a SQLite database takes one writer, so there the groups grow instead.
        self._free = {
            "output": 1,
            "sink": 1,
            "workers": self._versions.in_force.pipeline.concurrency,
        }
        try:
            async with trio.open_nursery() as self._nursery:
                while True:
                    self.wake()
                    at = self._alarm_at
                    await self._alarm.wait(at_most_ms=None if at is None else at - self._now())
        finally:
            self._nursery = None
        raise AssertionError

    def wake(self) -> None:
        """Call this after telling the scheduler anything."""
        if self._nursery is None or self._nursery.cancel_scope.cancel_called:
            return
        dispatch, now, free = self._scheduler.dispatch, self._now(), self._free
        self._scheduler.follow_the_clock(now)
        while attempt := dispatch.next_attempt("functions", now):
            self._calls.start(attempt)
        for pool in free:
            while free[pool] and (attempt := dispatch.next_attempt(pool, now)):
                free[pool] -= 1
                self._under_way.add(attempt)
                self._nursery.start_soon(self._make, attempt)
        dispatch.open_gates(now)
        self._reads.look_again()
        self._gathering.wake()
        if (at := dispatch.next_chance_at(now)) != self._alarm_at:
            self._alarm_at = at
            self._alarm.ring()

    @property
    def are_under_way(self) -> bool:
        return bool(self._under_way) or self._calls.are_under_way

    @property
    def is_flushing(self) -> bool:
        return any(attempt.station.pace.batch for attempt in self._under_way)

    async def _make(self, attempt: Attempt) -> None:
        pool, announced = attempt.station.pace.pool, list[str]()
        try:
            if pool == "workers":
                moves = await self._on_the_loop(attempt.moves)
            else:
                moves = await self._in_a_thread(attempt, announced)
            self._outcomes.succeeded(attempt, len(moves))
        except (StepError, OverBudget) as error:
            if error.code == "closed":
                raise
            moves = self._outcomes.failed(attempt, attempt.moves, error)
        is_awaited = self._scheduler.awaits_a_settlement or bool(self._admission.followers)
        has_more_to_do = pool == "workers" and any(move.next for move in moves)
        self._recording.record(moves, urgent=is_awaited or has_more_to_do)
        if announced:
            self._commits.add_statements(set_intent(announced[0], None))
        self._under_way.remove(attempt)
        attempt.moves = moves = []
        if pool != "workers" and not (is_awaited or attempt.leaves_some_out):
            # Under load, many small writes cost intake more than a few large ones.
            self.wake()
            await trio.sleep(_GATHER_S)
        self._free[pool] += 1
        self.wake()

    async def _on_the_loop(self, group: list[Transition]) -> list[Transition]:
        unit, effect = group[0].unit, group[0].next
        version = self._versions[unit.version]
        if isinstance(effect, Permit):
            return [advance(version.graph, unit, PERMITTED, self._now())]
        try:
            if not isinstance(effect, Call):
                remote = version.destination_of(unit.cursor)
                assert isinstance(remote, Remote)
                return await remote.attempt(group)
            result = await _call(version, effect, group)
        except (StepError, OverBudget):
            raise
        except Exception as error:
            raise unexpected(error) from error
        outcome, now = Returned(result), self._now()
        return [advance(version.graph, move.unit, outcome, now) for move in group]

    async def _in_a_thread(self, attempt: Attempt, announced: list[str]) -> list[Transition]:
        step = DEAD_LETTER if attempt.station.step == DEAD_LETTER else OUTPUT
        destination = self._versions[attempt.station.version].destination_of(step)
        assert isinstance(destination, Destination)

        async def announce(intent: Value) -> None:
            announced.append(step)
            stored = self._rows.stored([[move.unit.number for move in attempt.moves], intent])
            commit = self._commits.add_statements(set_intent(step, stored))
            await commit.done.wait()
            if commit.error:
                raise StepError("disk_full", commit.error.message, hint=commit.error.hint)

        destination.is_in_use, is_abandoned = True, False
        try:
            # To abandon an attempt is no worse than a crash, and lets a stop be immediate.
            return await self._threads.run(
                destination.attempt, attempt.moves, self._threads.caller(announce), abandon=True
            )
        except trio.Cancelled:
            is_abandoned = True
            raise
        finally:
            destination.is_in_use = is_abandoned
            if destination.is_closing:
                destination.close()


async def _call(version: Version, call: Call, group: list[Transition]) -> Value:
    """Only a tap that writes has more than one in its group."""
    unit = group[0].unit
    if call.write:
        writes = [m.next.write for m in group if isinstance(m.next, Call) and m.next.write]
        await version.writers[unit.cursor].write(writes)
        return None
    caller = version.callers[unit.cursor]
    return await caller.call(call.settings or {}, unit.data, unit.call_key, call.meta)
