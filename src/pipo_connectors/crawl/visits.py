"""The requests of one crawl: one at a time, a delay apart, and as robots.txt allows (RFC 9309)."""

import re
from collections.abc import Callable

from protego import Protego

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.trail import Trail
from pipo_connectors.capabilities.web import Answer
from pipo_connectors.crawl.manifest import CrawlSettings, listed
from pipo_connectors.failures import StepError
from pipo_connectors.fetching.addresses import address_of, login_in, origin_in
from pipo_connectors.fetching.credentials import auth_of
from pipo_connectors.http_call.requester import Requester
from pipo_lang.errors import PipoError
from pipo_lang.values import Value, duration_ms, duration_text

__all__ = ["MOST_REDIRECTS", "Closed", "Visits", "redirect_in"]

MOST_REDIRECTS = 10

_AGENT = "pipo"
# The library takes any beginning of our name for the name.
_ANOTHER_AGENT = re.compile(r"^([ \t]*+user-agent[ \t]*+:[ \t]*+)(?:p|pi|pip)\b", re.I | re.M)
_REDIRECTS = (301, 302, 303, 307, 308)
_BUSY = (429, 503)
_SHORTEST_REST_MS = 1_000
_LONGEST_REST_MS = 300_000
_ROBOTS_BYTES = 512 * 1024

_Wish = Callable[[Answer], bool] | None


class Closed(PipoError):
    """A site whose robots.txt cannot be had. Raised for each of its pages."""

    def __init__(self, origin: str, why: str) -> None:
        super().__init__(
            "robots",
            f"nothing of {origin} is crawled, since its robots.txt cannot be read: {why}",
            hint="it is tried again later; for a site of your own, set robots: false",
        )


def redirect_in(answer: Answer) -> str | None:
    location = answer.headers.get("location") if answer.status in _REDIRECTS else None
    return address_of(location, base=answer.url) if location else None


class Visits:
    def __init__(
        self, settings: CrawlSettings, requester: Requester, *, clock: Clock, trail: Trail
    ) -> None:
        self._requester = requester
        self._clock = clock
        self._trail = trail
        self._obeys_robots = settings.robots
        self._delay = duration_ms(settings.delay)
        self._credentials: dict[str, dict[str, Value]] = {}  # by origin
        for start in reversed(listed(settings.start)):
            self._credentials[origin_in(address_of(start) or start)] = {
                "headers": login_in(start) | settings.headers,
                "auth": auth_of(settings.auth),
            }
        self._robots: dict[str, Protego | str] = {}  # by origin: its rules, or why it has none
        self._crawl_delays: dict[str, float] = {}
        self._last_ended = float("-inf")

    async def allows(self, address: str) -> bool:
        """Raises `Closed`."""
        if not self._obeys_robots:
            return True
        if (origin := origin_in(address)) not in self._robots:
            self._robots[origin] = await self._read_robots(origin)
        if isinstance(robots := self._robots[origin], str):
            raise Closed(origin, robots)
        return bool(await self._clock.in_thread(robots.can_fetch, address, _AGENT))

    async def get(self, address: str, wants_body: _Wish = None) -> Answer:
        """Give any answer, or raise `StepError`. A redirect is left to the caller to judge."""
        answer = await self._send(address, wants_body, rest=0)
        if answer.status not in _BUSY:
            return answer
        rest = _SHORTEST_REST_MS if answer.retry_after is None else answer.retry_after * 1000
        return await self._send(address, wants_body, rest=min(rest, _LONGEST_REST_MS))

    async def _send(self, address: str, wants_body: _Wish, *, rest: float) -> Answer:
        origin = origin_in(address)
        delay = max(self._delay, self._crawl_delays.get(origin, 0), rest)
        await self._clock.sleep(self._last_ended + delay - self._clock.steady())
        request = {"url": address, "success": ["200-399"], **self._credentials.get(origin, {})}
        try:
            return await self._requester.send("GET", request, wants_body=wants_body)
        finally:
            self._last_ended = self._clock.steady()

    async def _read_robots(self, origin: str) -> Protego | str:
        address = f"{origin}/robots.txt"
        try:
            for _ in range(MOST_REDIRECTS):
                answer = await self.get(address)
                if not (target := redirect_in(answer)):
                    break
                address = target
        except StepError as error:
            is_elsewhere = error.type == "breach"
            return f"it redirects to {origin_in(address)}" if is_elsewhere else error.message
        if answer.status >= 500 or answer.status in _BUSY:
            return f"it answered {answer.status}"
        robots = await self._clock.in_thread(_parse, answer.body if answer.status < 300 else b"")
        if (delay := (robots.crawl_delay(_AGENT) or 0) * 1000) > self._delay:
            self._crawl_delays[origin] = delay = min(delay, duration_ms("1d"))
            self._trail.log("info", f"{origin} asks for {duration_text(delay)} between requests")
        return robots


def _parse(content: bytes) -> Protego:
    if len(content) > _ROBOTS_BYTES:
        content = content[:_ROBOTS_BYTES].rpartition(b"\n")[0]  # half a rule says something else
    text = content.decode("utf-8-sig", errors="replace")
    return Protego.parse(_ANOTHER_AGENT.sub(r"\1another", text))
