"""One crawl: breadth first from the start pages, handing over each page that has changed."""

from collections import deque
from collections.abc import Callable

import attrs

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.intake import Record
from pipo_connectors.capabilities.trail import Trail
from pipo_connectors.capabilities.web import Answer
from pipo_connectors.crawl.manifest import CrawlSettings
from pipo_connectors.crawl.scope import Scope
from pipo_connectors.crawl.visits import MOST_REDIRECTS, Closed, Visits, redirect_in
from pipo_connectors.fetching.addresses import origin_in
from pipo_connectors.fetching.documents import media_type_of
from pipo_connectors.fetching.pages import read_page
from pipo_connectors.fetching.rounds import for_an_input
from pipo_connectors.fetching.seen import Seen, fingerprint_of, marks_for
from pipo_connectors.formats.errors import FormatError
from pipo_lang.errors import PipoError
from pipo_lang.values import Value

__all__ = ["Walk"]

_HTML = ("text/html", "application/xhtml+xml")
# Only HTML counts as a page, so the other requests need a bound of their own.
_ADDRESSES_PER_PAGE = 5
_SPARE_ADDRESSES = 10_000


def _is_html(answer: Answer) -> bool:
    return media_type_of(answer) in _HTML


@attrs.define(kw_only=True)
class Walk:
    _settings: CrawlSettings
    _scope: Scope
    _without_secrets: Callable[[str], str]
    _visits: Visits
    _seen: Seen
    _clock: Clock
    _trail: Trail
    _waiting: deque[tuple[str, int]] = attrs.Factory(deque)  # addresses, with their depth
    _found: set[str] = attrs.Factory(set)
    _asked: set[str] = attrs.Factory(set)
    _pages: int = 0
    _has_left_links: bool = False

    async def run(self) -> bool:
        """Say whether no site was out of reach. Raises `PipoError` if not one page could be had."""
        self._found.update(self._scope.starts)
        self._waiting.extend((start, 0) for start in self._scope.starts)
        failures: dict[str, PipoError] = {}  # of start pages and whole sites
        while self._waiting and self._pages < self._settings.max_pages:
            address, depth = self._waiting.popleft()
            try:
                if answer := await self._reach(address, is_start=not depth):
                    await self._take(answer, depth)
            except PipoError as error:
                if not depth or isinstance(error, Closed):
                    failures[error.message] = error
                else:
                    self._trail.skipped(for_an_input(error))
        fatal = failures.popitem()[1] if failures and not self._pages else None
        for failure in failures.values():
            self._trail.failed(for_an_input(failure))
        if fatal:
            raise fatal
        is_cut = self._waiting or self._has_left_links
        rest = "; links are left (hint: raise with.max_pages)" if is_cut else ""
        self._trail.log("warn" if is_cut else "info", f"pages crawled: {self._pages}{rest}")
        return not failures

    async def _reach(self, address: str, *, is_start: bool) -> Answer | None:
        """Follow its redirects, each of which must be allowed like a link."""
        for _ in range(MOST_REDIRECTS + 1):
            if address in self._asked:
                return None
            self._asked.add(address)
            if not await self._visits.allows(address):
                if is_start:
                    self._pass_over(
                        address, "robots.txt forbids it", "set robots: false if it is yours"
                    )
                return None
            answer = await self._visits.get(address, _is_html)
            if not (target := redirect_in(answer)):
                if answer.status >= 300:
                    failure = answer.failure()
                    if answer.status not in (401, 403):
                        failure.hint = "check the link; the next crawl asks for it again"
                    raise failure
                if is_start and not _is_html(answer):
                    self._pass_over(address, "it is not HTML", "read other answers with via: poll")
                return answer if _is_html(answer) else None
            if target not in self._scope:
                if is_start:
                    why = f"it redirects outside the crawl, to a page of {origin_in(target)}"
                    self._pass_over(address, why, "start there, or widen with.within")
                return None
            address = target
        self._pass_over(address, "it redirects without end", "list it in with.exclude")
        return None

    def _pass_over(self, address: str, why: str, hint: str) -> None:
        self._trail.skipped(PipoError("skipped", f"{address} is left out: {why}", hint=hint))

    async def _take(self, answer: Answer, depth: int) -> None:
        page, fingerprint, links = await self._clock.in_thread(self._read, answer)
        self._pages += 1
        if depth < self._settings.depth:
            self._queue(links, depth + 1)
        record = Record(page | {"depth": depth}, url := page["url"])
        if self._settings.emit == "changed":
            if self._seen.meet(key := self._without_secrets(url)) == fingerprint:
                return
            record.marks = marks_for(key, fingerprint)
        await self._seen.hand_over([record], {})

    def _read(self, answer: Answer) -> tuple[dict[str, Value], str, list[str]]:
        try:
            page = read_page(answer, self._settings.select)
        except FormatError as error:
            what = f"answered, but that cannot be read: {error.message}"
            raise answer.request.failure("decode", what, hint=error.hint) from None
        content = [page["title"] or "", page["text"], *page["links"]]
        fingerprint = fingerprint_of(list(map(self._without_secrets, content)))
        return page, fingerprint, [link for link in page["links"] if link in self._scope]

    def _queue(self, links: list[str], depth: int) -> None:
        most = _SPARE_ADDRESSES + _ADDRESSES_PER_PAGE * self._settings.max_pages
        new = [link for link in links if link not in self._found]
        taken = new[: max(most - len(self._found), 0)]
        self._has_left_links |= len(taken) < len(new)
        self._found.update(taken)
        self._waiting.extend((link, depth) for link in taken)
