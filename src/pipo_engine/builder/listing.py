"""Keep the list of the workspace's files, so that a page seldom waits for a walk."""

from contextlib import suppress

import trio

from pipo_engine.builder.bounds import Bounds
from pipo_engine.builder.jobs import Job
from pipo_engine.builder.lanes import Lane
from pipo_lang.errors import PipoError
from pipo_lang.values import Value

__all__ = ["Listing"]

_FRESH_S = 10


class Listing:
    def __init__(self, lane: Lane, nursery: trio.Nursery) -> None:
        self._lane, self._nursery = lane, nursery
        self._last: Value = None
        self._walked_at = 0.0
        self._drops = 0

    async def files(self, bounds: Bounds, *, refresh: bool) -> Value:
        if refresh or not self._last or self._last["workspace"] != bounds.workspace:
            return await self._walk(bounds)
        if trio.current_time() - self._walked_at > _FRESH_S:
            self._walked_at = trio.current_time()
            self._nursery.start_soon(self._walk_unasked, bounds)
        return self._last

    def drop(self) -> None:
        self._last = None
        self._drops += 1

    async def _walk(self, bounds: Bounds) -> Value:
        drops = self._drops
        found = await self._lane.ask(Job("walking:list_files", bounds, {}))
        if drops == self._drops:
            self._last, self._walked_at = found, trio.current_time()
        return found

    async def _walk_unasked(self, bounds: Bounds) -> None:
        with suppress(PipoError):
            await self._walk(bounds)
