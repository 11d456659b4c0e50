"""One fetch after another: read the pages, hand over what is new, and move the position.

Beside the keys, the position is three marks, each committed with a page's last packets. `cursor`
moves only with the last page. Until then, `unread` is where to carry on. `primed` says that what
was there at first has been read. Three more tell what to expect: `kind` is that of the last answer,
`matched` is a fingerprint of the `items` that has been seen to give something, and `held` of one
that has kept the baseline waiting.
"""

from functools import partial

import attrs

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.memory import Marks
from pipo_connectors.capabilities.trail import Trail
from pipo_connectors.capabilities.web import Answer
from pipo_connectors.failures import StepError
from pipo_connectors.fetching.addresses import address_of
from pipo_connectors.fetching.seen import Seen, fingerprint_of
from pipo_connectors.poll.asking import Asking, Place
from pipo_connectors.poll.manifest import PollSettings
from pipo_connectors.poll.news import news_in
from pipo_connectors.poll.pages import Page, PageReader
from pipo_connectors.poll.shapes import UNSTRUCTURED
from pipo_lang.errors import PipoError
from pipo_lang.values import Value, as_text

__all__ = ["Fetches"]

_PASSING_STATUSES = (408, 429)


@attrs.frozen
class _FirstPage:
    """As it was last read, for a conditional request."""

    rendered: dict[str, Value]
    validators: dict[str, str]
    keys: list[str]
    following: Place | None


@attrs.define(kw_only=True)
class Fetches:
    _settings: PollSettings
    _asking: Asking
    _reader: PageReader
    _seen: Seen
    _clock: Clock
    _trail: Trail
    _position: dict[str, Value]
    _first: _FirstPage | None = None
    _has_warned_of_cap: bool = False
    _has_warned_of_items: bool = False
    _is_held: bool = False  # by an `items` that looks mistaken

    def owes_baseline(self) -> bool:
        """Whatever appears before the baseline is taken will never be sent."""
        return self._is_priming and not self._is_held

    @property
    def _is_priming(self) -> bool:
        return not (self._settings.backfill or self._position.get("primed"))

    async def fetch(self) -> bool:
        """Say whether it read all there is."""
        unread = self._position.get("unread") if self._settings.cursor else None
        place = Place(**unread) if unread else Place(cursor=self._position.get("cursor"))
        for left in reversed(range(self._settings.max_pages)):
            try:
                following = await self._take(place, is_last_allowed=not left)
            except StepError as error:
                if self._position.get("unread") and not _may_pass(error):
                    await self._commit({"unread": None})  # such an address may have expired
                raise
            if following is None:
                return not (unread or self._is_held)
            place = following
        self._tell_of_cap(place)
        return not self._settings.cursor

    async def _take(self, place: Place, *, is_last_allowed: bool) -> Place | None:
        """Read one page, and give the one after it."""
        since = self._position.get("cursor")
        rendered = self._asking.render(since=since, number=place.number)
        first = self._first if place.number == 1 else None
        if first and first.rendered != rendered:
            first = None
        answer = await self._asking.ask(rendered, place, first.validators if first else {})
        if answer.status == 304:
            for key in first.keys if first else ():
                self._seen.meet(key)
            if first and first.following:
                return first.following  # a list that grows at its end changes only there
            await self._commit(self._moved(place.cursor, None, is_last_allowed=is_last_allowed))
            return None

        read = partial(
            self._reader.read,
            number=place.number,
            since=since,
            cursor=place.cursor,
            kind_before=self._position.get("kind"),
        )
        page = await self._clock.in_thread(read, answer)
        if page.complaint:
            self._trail.skipped(page.complaint)
        self._is_held = self._must_hold_at(page)
        items = fingerprint_of(self._settings.items)
        if self._is_held:
            await self._commit({"held": items} if self._is_priming and place.number == 1 else {})
            return None
        if self._position.get("held") == items and page.has_matched:
            await self._commit({"held": None, "primed": True})  # no typo: there were none at first
        if page.kind == "feed" and self._position.get("kind") in UNSTRUCTURED:
            await self._commit({"primed": None})  # what stood in for the feed was no baseline
        is_repeat = page.fingerprint in place.trail
        following = None if is_repeat else self._following(place, rendered, answer, page)
        moved = self._moved(page.cursor, following, is_last_allowed=is_last_allowed)
        await self._commit({**moved, **self._learned(page)}, None if is_repeat else page)
        if place.number == 1:
            # Not before the commit, or a 304 would hide what has not been handed over.
            keys = [element.key for element in page.elements]
            self._first = _FirstPage(rendered, self._asking.validators_of(answer), keys, following)
        return following

    def _must_hold_at(self, page: Page) -> bool:
        """Nothing moves past a list while `items` has never found one."""
        settings = self._settings
        if page.has_matched or self._position.get("matched") == fingerprint_of(settings.items):
            return False
        holds = page.may_hide_items and bool(settings.cursor or self._is_priming)
        message = f"with.items ({settings.items}) has not matched anything in an answer yet"
        hint = "check its spelling; if the list is left out when it is empty, add ?? []"
        if holds:
            self._trail.failed(PipoError("decode", f"{message}, so the position stays", hint=hint))
        elif not self._has_warned_of_items:
            self._has_warned_of_items = True
            self._trail.log("warn", f"{message} (hint: {hint})")
        return holds

    def _learned(self, page: Page) -> Marks:
        if not page.kind:
            return {}
        matched = {"matched": fingerprint_of(self._settings.items)} if page.has_matched else {}
        return {"kind": page.kind, **matched}

    def _following(
        self, place: Place, rendered: dict[str, Value], answer: Answer, page: Page
    ) -> Place | None:
        if not page.has_next:
            return None
        trail, has_strayed = [*place.trail, page.fingerprint], False
        if page.next_url:
            asked = place.url or address_of(as_text(rendered.get("url")))
            trail += map(fingerprint_of, {asked, address_of(answer.url)})
            if fingerprint_of(page.next_url) in trail:
                return None
            has_strayed = place.has_strayed or self._asking.has_strayed(rendered, answer)
        return Place(
            cursor=page.cursor,
            number=place.number + 1,
            url=page.next_url,
            has_strayed=has_strayed,
            trail=trail,
        )

    def _moved(self, cursor: Value, following: Place | None, *, is_last_allowed: bool) -> Marks:
        if following is None:
            return {"cursor": cursor, "unread": None, "primed": True}
        if self._settings.cursor:
            return {"unread": following.kept()}
        return {"primed": True} if is_last_allowed else {}

    async def _commit(self, moved: Marks, page: Page | None = None) -> None:
        changes = {name: mark for name, mark in moved.items() if mark != self._position.get(name)}
        marks, records = dict(changes), []
        if page:
            records = await self._clock.in_thread(news_in, page, self._seen, self._settings)
        if self._is_priming:
            for record in records:
                marks.update(record.marks or {})
            records = []
        await self._seen.hand_over(records, marks)
        self._position |= changes

    def _tell_of_cap(self, place: Place) -> None:
        stopped = f"stopped after {self._settings.max_pages} pages (with.max_pages)"
        if self._settings.cursor:
            self._trail.log("info", f"{stopped}; the next fetch carries on at page {place.number}")
        elif not self._has_warned_of_cap:
            self._has_warned_of_cap = True
            remedy = "raise it, or set with.cursor to carry on from fetch to fetch"
            self._trail.log("warn", f"{stopped}, and later pages are not read (hint: {remedy})")


def _may_pass(error: StepError) -> bool:
    if error.status:
        return error.status >= 500 or error.status in _PASSING_STATUSES
    return not error.permanent
