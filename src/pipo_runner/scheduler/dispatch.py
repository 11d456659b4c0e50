"""Choose the next attempt for a pool, and take in how it went."""

import math
from collections.abc import Iterator, Sequence
from operator import attrgetter

from pipo_connectors.failures import StepError
from pipo_lang.errors import PipoError
from pipo_runner.flow.moves import Transition
from pipo_runner.flow.pace import Pool
from pipo_runner.flow.policy import LONGEST_RETRY_AFTER_MS
from pipo_runner.scheduler.placing import Placing
from pipo_runner.scheduler.sleepers import Awaits
from pipo_runner.scheduler.station import Attempt, Station
from pipo_runner.scheduler.window import CallWindow

__all__ = ["Dispatch"]

_FULL_DISK_WAIT_MS = 1_000
_ANY_NUMBER = 1 << 30
_destination = attrgetter("version", "cursor", "target")


class Dispatch:
    def __init__(self, placing: Placing, *, concurrency: int) -> None:
        self.window = CallWindow(concurrency)
        self.is_draining = False
        self.flushes_in_pause = False
        self._placing = placing

    def next_attempt(self, pool: Pool, now: int) -> Attempt | None:
        """The steps that share a pool take turns, so none starves."""
        stations = self._placing.stations
        alone = self.window.room if pool == "functions" else 1
        for key, station in stations.items():
            may_go = station.size and station.pace.pool == pool and self._may_go(station, now)
            if may_go and (
                attempt := station.take(now, _ANY_NUMBER if station.pace.groups else alone)
            ):
                stations[key] = stations.pop(key)
                return self._start(attempt)
        return None

    def succeeded(self, attempt: Attempt, units: int, now: int) -> None:
        attempt.station.ended(attempt, units, now)
        attempt.station.not_before = 0
        self.open_guard(attempt.station.version, attempt.station.step)

    def open_guard(self, version: int, step: str) -> None:
        station = self._placing.stations.get((version, step))
        for number in station.guard.open() if station else ():
            self._placing.sleepers.wake(number, Awaits.GATE)

    def failed(
        self, attempt: Attempt, moves: Sequence[Transition], error: PipoError, now: int
    ) -> Transition | None:
        """Queue the units again, but for the one, if any, whose attempt this was."""
        station, charged = attempt.station, None
        station.ended(attempt, len(moves), now)
        attempt.leaves_some_out = True
        self.flushes_in_pause &= not station.pace.batch
        if error.code == "disk_full":
            # No packet is at fault, and each would fail in turn: hold them all.
            station.not_before = now + _FULL_DISK_WAIT_MS
        elif len(moves) > 1 and isinstance(error, StepError) and error.blames_a_packet:
            station.halve(len(moves))
        else:
            charged, moves = moves[0], moves[1:]
            if moves and (asked := getattr(error, "retry_after", None)):  # it was asked of them all
                station.not_before = now + math.ceil(min(asked * 1000, LONGEST_RETRY_AFTER_MS))
            # Retries do not count, or old poison packets would close the guard again and again.
            counts = station.pace.is_guarded and not charged.unit.attempts
            if counts and station.guard.closes_on(charged.unit.number, error):
                moves = [*moves, *station.take_all()]
        self._placing.put_back(station, moves)
        is_the_targets = isinstance(error, StepError) and not error.blames_a_packet
        may_never_end = error.code == "io" or not station.pace.is_guarded  # no guard will close
        if charged and is_the_targets and may_never_end and not station.pace.batch:
            station.try_one_at(charged.unit.target)
        return charged

    def take_back(self, untried: Sequence[tuple[Transition, Attempt]]) -> None:
        for attempt in reversed(dict.fromkeys(attempt for _, attempt in untried)):
            moves = [move for move, its_attempt in untried if its_attempt is attempt]
            self._placing.put_back(attempt.station, moves)

    def open_gates(self, now: int) -> None:
        if not self._placing.is_paused:
            # A probe that fails may cost a packet, which is not worth it for a drain.
            self._placing.open_gates(now, probes=not self.is_draining)

    def next_chance_at(self, now: int) -> int | None:
        """When there may be more to attempt, even if nothing else happens."""
        stations = self._placing.stations.values()
        times = [at for station in stations for at in station.timers() if at and at > now]
        return min(times, default=None)

    def can_go_by(self, time: int, now: int) -> bool:
        stations = self._placing.stations.values()
        return any(self._is_open(each) and each.can_go_by(time, now) for each in stations)

    @property
    def outages(self) -> list[Station]:
        return [each for each in self._placing.stations.values() if each.guard.is_closed]

    def _is_open(self, station: Station) -> bool:
        return not self._placing.is_paused or (self.flushes_in_pause and bool(station.pace.batch))

    def _may_go(self, station: Station, now: int) -> bool:
        placing = self._placing
        if not station.pace.batch or placing.is_paused:
            return self._is_open(station)
        return (
            self.is_draining
            or placing.room.is_full
            or not station.is_gathering(now, followers=placing.lanes.batched_followers)
        )

    def _start(self, attempt: Attempt) -> Attempt:
        station, placing = attempt.station, self._placing
        if station.pace.pool == "functions":
            self.window.sent(attempt.moves, attempt.started_at)
        elif station.pace.groups and not (station.pace.is_tap or station.guard.is_closed):
            for followers in placing.lanes.followers_of(attempt.moves):
                self._join(attempt, followers)
        attempt.leaves_some_out = placing.room.is_full or any(
            each.size and each.pace.pool == station.pace.pool for each in placing.stations.values()
        )
        station.started(attempt)
        return attempt

    def _join(self, attempt: Attempt, followers: Iterator[Transition]) -> None:
        """One write keeps a lane's order, so the next in the lane may share it."""
        placing, destination = self._placing, _destination(attempt.moves[0].unit)
        claims, take_follower, keep = placing.claims, placing.lanes.take_follower, placing.room.keep

        def joining() -> Iterator[Transition]:
            for move in followers:
                unit = move.unit
                if _destination(unit) != destination or not (
                    unit.claim is None or claims.is_free(unit)
                ):
                    return
                yield move  # `fill` asks for the next only once this one is in
                take_follower(unit.number)
                if unit.claim is not None:
                    claims.take(unit)
                keep(unit)

        attempt.fill(joining())
