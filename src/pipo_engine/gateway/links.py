"""Connections to the unix sockets behind the gateway, kept from one request to the next."""

import math
from collections import Counter, defaultdict
from typing import NoReturn

import httptools
import trio

from pipo_runner.control.addresses import connect_now
from pipo_runner.listener.wire import Wire
from pipo_runner.live.waiting import Bell

__all__ = ["Crowded", "Link", "Links"]

# Well within the time after which the other end hangs up, or a request could cross with that.
_KEPT_S = 4
_SWEEP_S = 1


class Crowded(Exception):
    """That socket has its share of open requests."""


class Link:
    """It passes an answer's bytes on as they are, and parses them only to find their end."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.wire = Wire(connect_now(path), None)
        self.parser = httptools.HttpResponseParser(self)
        self.is_asked = False  # the whole request has gone out
        self.is_reused = self.has_head = self.is_answered = self.keep_alive = False
        self.since = 0.0

    def on_headers_complete(self) -> None:
        self.has_head = self.parser.get_status_code() >= 200  # a `100 Continue` does not count

    def on_message_complete(self) -> None:
        if self.has_head:
            self.is_answered, self.keep_alive = True, self.parser.should_keep_alive()


class Links:
    def __init__(self, *, most: int) -> None:
        self._most = most
        self._idle = defaultdict[str, list[Link]](list)
        self._busy: dict[Link, Wire] = {}  # with the sender's
        self._busy_by_path = Counter[str]()
        self._opened = Bell()

    def take(self, path: str, sender: Wire) -> Link:
        """Raises `OSError` if nothing listens, or `Crowded`."""
        # Never more than are still free, so that stuck runners leave room for the others.
        if self._busy_by_path.get(path, 0) >= self._most - len(self._busy):
            raise Crowded
        now, idle = trio.current_time(), self._idle.get(path)
        if idle and now - idle[-1].since < _KEPT_S:
            link = idle.pop()
        else:
            link = Link(path)
            self._opened.ring()
        link.since, self._busy[link] = now, sender
        self._busy_by_path[path] += 1
        return link

    def give_back(self, link: Link, *, is_clean: bool) -> None:
        del self._busy[link]
        self._busy_by_path[link.path] -= 1
        if is_clean and link.keep_alive:
            link.is_reused, link.has_head, link.is_answered = True, False, False
            link.since = trio.current_time()
            self._idle[link.path].append(link)
        else:
            link.wire.close()

    async def sweep(self) -> NoReturn:
        """Close what has been idle, and stop waiting on behalf of senders that have left."""
        try:
            while True:
                if not (self._busy or self._idle):
                    await self._opened.wait()
                await trio.sleep(_SWEEP_S)
                now = trio.current_time()
                self._close_idle(since=now - _KEPT_S)
                for link, sender in self._busy.items():
                    is_late = now - link.since > _SWEEP_S
                    if link.wire.deadline < now or (is_late and sender.has_hung_up):
                        link.wire.expire()
        finally:
            self._close_idle(since=math.inf)

    def _close_idle(self, *, since: float) -> None:
        for path, idle in list(self._idle.items()):
            while idle and idle[0].since < since:
                idle.pop(0).wire.close()
            if not idle:
                del self._idle[path]
