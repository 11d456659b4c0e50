"""Fill the ring from every journal, while a stream is open or when a poll asks.

In between, nothing is read. Each pipeline's place is kept, so that the next reader goes on
from there. The first reader goes on from the engine's start, and no further back: an id from an
earlier engine, which had the events in another order, must not be found.
"""

import heapq
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

import trio

from pipo_engine.engine import Engine
from pipo_engine.events.follower import MOST_BEHIND, TICK_S, Follower
from pipo_engine.events.items import Item, time_of
from pipo_engine.events.ring import Ring
from pipo_runner.live.waiting import Bell

__all__ = ["Hub"]

_CATCH_UP_S = 3
_CATCH_UP_ROUNDS = 10
_IN_DOUBT_S = 2  # a poll does not wait for the next look at a journal that has just changed
_FIRST_EVENTS = 1000  # of all pipelines together
_LEAST_SHARE = 100


class Hub:
    def __init__(self, engine: Engine) -> None:
        started_at = datetime.fromisoformat(engine.presence.started_at)
        self._since = round(started_at.timestamp() * 1000)
        self.ring = Ring(self._since * 1000)
        self.grown = Bell()
        self._engine = engine
        self._followers: dict[str, Follower] = {}
        self._from_before = set(engine.home.pipeline_names())  # until each has first been read
        self._reads: dict[str, trio.Event] = {}
        self._unmerged: dict[str, list[Item]] = {}
        self._streams = 0
        self._ticking = trio.CancelScope()

    @property
    def is_behind(self) -> bool:
        return any(each.is_behind for each in self._followers.values())

    @contextmanager
    def following(self) -> Iterator[None]:
        """Keep the ring filled while this lasts."""
        if not self._streams:
            self._ticking = trio.CancelScope()
            self._engine.nursery.start_soon(self._tick, self._ticking)
        self._streams += 1
        try:
            yield
        finally:
            self._streams -= 1
            if not self._streams:
                self._ticking.cancel()

    async def catch_up(self, *, rounds: int = _CATCH_UP_ROUNDS) -> None:
        """Bring in what has happened so far, unless that takes too long."""
        with trio.move_on_after(_CATCH_UP_S):
            await self._gather(list(self._reads.values()))  # these may have looked too early
            for nth in range(rounds):
                self._begin_reads(in_doubt_for=0 if nth else _IN_DOUBT_S)
                await self._gather(list(self._reads.values()))
                if self._streams or not self.is_behind:  # a stream has kept it as near as can be
                    break

    async def _tick(self, scope: trio.CancelScope) -> None:
        with scope:
            while True:
                next_tick = trio.current_time() + TICK_S
                with trio.move_on_at(next_tick):
                    await self._gather(self._begin_reads())
                await trio.sleep_until(next_tick)

    async def _gather(self, reads: list[trio.Event]) -> None:
        """A read that ends too late gets its turn in the next round."""
        try:
            for read in reads:
                await read.wait()
        finally:
            pages, self._unmerged = self._unmerged.values(), {}
            for item in heapq.merge(*pages, key=time_of):
                self.ring.add(item)
            if pages:
                self.grown.ring()

    def _begin_reads(self, *, in_doubt_for: float = 0) -> list[trio.Event]:
        try:
            names = set(self._engine.home.pipeline_names())
        except OSError:
            return []
        for name in names - self._followers.keys():
            self._followers[name] = Follower(self._engine, name)
        begun = []
        for name, follower in list(self._followers.items()):
            if name in self._reads:
                continue
            if name not in names and not follower.seq:
                del self._followers[name]
            elif follower.may_have_news(in_doubt_for=in_doubt_for):
                begun.append(self._reads.setdefault(name, trio.Event()))
                self._engine.nursery.start_soon(self._read, follower)
        return begun

    async def _read(self, follower: Follower) -> None:
        name, followers = follower.name, self._followers.values()
        if name in self._from_before:
            since, share = self._since, _FIRST_EVENTS // len(followers)
        else:  # the busy ones share what the ring can hold
            since, share = 0, MOST_BEHIND // max(1, sum(each.is_behind for each in followers))
        try:
            page = await follower.try_to_read(most_behind=max(share, _LEAST_SHARE), since=since)
            if page:
                self._unmerged.setdefault(name, []).extend(page)
            if follower.seq and (page or not follower.is_behind):
                self._from_before.discard(name)
        except Exception:  # noqa: BLE001 - the nursery is the engine's own
            follower.is_behind = False
            self._engine.log.error(f"{name}: its events cannot be read\n{traceback.format_exc()}")
        finally:
            self._reads.pop(name).set()
