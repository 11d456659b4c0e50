"""A place among one pipeline's events. It reads only when it is asked to, a page at a time."""

import trio

from pipo_connectors.capabilities.journals import Place
from pipo_engine.engine import Engine
from pipo_engine.events.items import Hole, Item, time_of, with_holes
from pipo_engine.events.journals import Extent, Stirrings, extent_of, seq_before_newest
from pipo_engine.events.pace import Pace
from pipo_lang.errors import PipoError
from pipo_runner.live.waiting import now_ms
from pipo_runner.operations import results

__all__ = ["MOST_BEHIND", "TICK_S", "Follower"]

TICK_S = 0.25  # between two looks for news
MOST_BEHIND = 10_000

_PAGE = 1000
_PATIENCE_S = 1  # then the journal answers for a runner that is stuck


class Follower:
    """For one task at a time. A read that fails or is cancelled leaves the place as it was."""

    def __init__(self, engine: Engine, name: str, *, after: int = 0) -> None:
        self.name = name
        self.seq = after
        self.is_behind = False  # the last read left some
        self._engine = engine
        self._path = engine.home.journal_of(name)
        self._stirrings = Stirrings(self._path)
        self._end: Place | None = None  # of the journal, at the last look
        self._complaint: str | None = None

    def may_have_news(self, *, in_doubt_for: float = 0) -> bool:
        """Cheap. After a yes, read: the next answer counts on that."""
        is_due = self._stirrings.is_due(trio.current_time(), in_doubt_for=in_doubt_for)
        return is_due or self.is_behind

    async def go_to_newest(self, count: int = 0) -> None:
        """So that just this many events are left to read. Raises `PipoError`."""
        extent = await self._extent()
        seq = extent.last_seq
        if count:
            seq = await self._engine.threads.run(seq_before_newest, self._path, count, abandon=True)
        self.seq, self._end = seq, extent.end

    async def read(
        self, *, limit: int = _PAGE, most_behind: int | None = MOST_BEHIND, since: int = 0
    ) -> list[Item]:
        """The next events, masked. Raises `PipoError`.

        All but the newest `most_behind` are skipped. Those from before the time `since` are
        left out without a notice.
        """
        extent, name, seq = await self._extent(), self.name, self.seq
        items: list[Item] = []
        if extent.last_seq < seq or extent.shared_seq is not None:
            # A backup's own events have been seen.
            seq = min(seq, extent.shared_seq or 0)
            items.append(Hole.replaced(name, self.seq, seq, now_ms()))
        if (extent.end.at if extent.end else 0) < since:
            seq = extent.last_seq
        has_more = False
        if seq < extent.last_seq:
            start = seq if most_behind is None else max(seq, extent.last_seq - most_behind)
            page = await self._page(start, limit, expected=extent.last_seq - start)
            found = with_holes(name, start, page, now=now_ms())
            if found and start > seq:
                items.append(Hole.skipped(name, seq, start, time_of(found[0])))
            if found:  # or the journal has just been replaced, as the next read will see
                items += found
                seq, has_more = page["last_seq"], page["more"]
        self.seq, self._end, self.is_behind = seq, extent.end, has_more
        return [each for each in items if time_of(each) >= since] if since else items

    async def try_to_read(self, *, most_behind: int = MOST_BEHIND, since: int = 0) -> list[Item]:
        """For a reader that must go on. The trouble is logged once, and nothing is lost."""
        try:
            items = await self.read(most_behind=most_behind, since=since)
        except PipoError as error:
            if error.message != self._complaint:
                self._engine.log.warn(f"{self.name}: its events are held up: {error.message}")
            self._complaint, self.is_behind = error.message, False
            return []
        self._complaint = None
        return items

    async def _extent(self) -> Extent:
        return await self._engine.threads.run(extent_of, self._path, self._end, abandon=True)

    async def _page(self, after: int, limit: int, *, expected: int) -> results.Events:
        await self._engine.part(Pace).wait_to_read(min(limit, expected))
        pipeline = await self._engine.supervisor.one(self.name)
        args = {"after_seq": after, "limit": limit}
        page: results.Events = (await pipeline.ask("events", args, patience_s=_PATIENCE_S)).result
        return page
