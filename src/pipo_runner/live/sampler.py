"""Sum commits up by time, into one sample for each step of each range that can be charted.

A commit adds to one tally. Only when 5 seconds are over, or someone asks, is that tally folded
into the open sample of each range. Nothing runs while nothing is committed.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import accumulate

import attrs

from pipo_lang.values import Value
from pipo_runner.history.series import RANGES, Sample

__all__ = ["Sampler"]

_FINEST_MS = min(span.step for span in RANGES.values())
_BITS = 5  # of a latency that are kept: it is then off by at most 3%


@attrs.define
class _Tally:
    at: int = 0
    accepted: int = 0
    delivered: int = 0
    dead_lettered: int = 0
    most_pending: int = 0


class Sampler:
    def __init__(self, saved: Value) -> None:
        """`saved` is what `standing` last gave."""
        self._open = {span.step: Sample(span.step, 0) for span in RANGES.values()}
        self._spreads = {step: Counter[int]() for step in self._open}  # of the open samples
        self._pending = 0
        for fields, spread in saved or ():
            sample = Sample(*fields)
            self._open[sample.step], self._spreads[sample.step] = sample, Counter(dict(spread))
            self._pending = sample.left_pending
        self._tally: _Tally | None = None
        self._latencies: dict[int, int] = defaultdict(int)
        self._unsaved: dict[tuple[int, int], Sample] = {}
        self._last_saved: list[Sample] = []

    def latencies_at(self, now: int) -> dict[int, int]:
        """Where to count each delivery of a commit, by its ms, before `add` is told the rest."""
        if self._tally and not 0 <= now - self._tally.at < _FINEST_MS:
            self._fold()
        return self._latencies

    def add(self, now: int, accepted: int, delivered: int, dead: int, pending: int) -> None:
        if not (accepted or delivered or dead or pending != self._pending):
            return
        tally = self._tally
        if tally is None:
            tally = self._tally = _Tally(now - now % _FINEST_MS, most_pending=self._pending)
        tally.accepted += accepted
        tally.delivered += delivered
        tally.dead_lettered += dead
        tally.most_pending = max(tally.most_pending, pending)
        self._pending = pending

    def recent(self) -> list[Sample]:
        """All that the journal may lack: the last ones saved may not be committed yet."""
        self._fold()
        return [*self._last_saved, *self._unsaved.values()]

    def take_unsaved(self) -> list[Sample]:
        self._fold()
        self._last_saved, self._unsaved = [*self._unsaved.values()], {}
        return self._last_saved

    def standing(self) -> Value:
        """What lets the next run go on with the open samples."""
        return [
            [[*sample], [[*pair] for pair in self._spreads[step].items()]]
            for step, sample in self._open.items()
        ]

    def _fold(self) -> None:
        tally, self._tally = self._tally, None
        if tally is None:
            return
        fresh = Counter[int]()
        for ms, count in self._latencies.items():
            fresh[_rounded(ms)] += count
        self._latencies.clear()
        for step, was in self._open.items():
            at, spread = tally.at - tally.at % step, self._spreads[step]
            if was.at != at:
                was = Sample(step, at)
                spread.clear()
            spread.update(fresh)
            self._open[step] = self._unsaved[step, at] = Sample(
                step,
                at,
                was.accepted + tally.accepted,
                was.delivered + tally.delivered,
                was.dead_lettered + tally.dead_lettered,
                max(was.most_pending, tally.most_pending),
                self._pending,
                *_percentiles(spread),
            )


def _rounded(ms: int) -> int:
    """To the middle of its class. A clock that was set back can make it negative."""
    spare = ms.bit_length() - _BITS
    return max(ms if spare <= 0 else (ms >> spare << spare) + (1 << spare - 1), 0)


def _percentiles(spread: Mapping[int, int]) -> tuple[int | None, int | None]:
    if not spread:
        return None, None
    ranked = sorted(spread)
    so_far = [*accumulate(map(spread.__getitem__, ranked))]
    p50, p95 = (ranked[bisect_left(so_far, math.ceil(so_far[-1] * p / 100))] for p in (50, 95))
    return p50, p95
