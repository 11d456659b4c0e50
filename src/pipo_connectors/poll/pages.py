"""What the author's expressions make of one answer: its elements, its cursor and its next page."""

import re
from typing import NamedTuple

import attrs

from pipo_connectors.capabilities.expressions import Expressions
from pipo_connectors.capabilities.web import Answer
from pipo_connectors.fetching.addresses import address_of
from pipo_connectors.fetching.seen import fingerprint_of
from pipo_connectors.poll.answers import Content, read_answer
from pipo_connectors.poll.manifest import PollSettings
from pipo_connectors.poll.shapes import (
    holds_a_list,
    is_in_doubt,
    refusal_of,
    stands_for_nothing,
    was_structured,
)
from pipo_lang.errors import ExpressionError, PipoError
from pipo_lang.expressions.closures import compile_expression
from pipo_lang.expressions.syntax import paths_in
from pipo_lang.values import UNDEFINED, Value, as_text, clean

__all__ = ["Element", "Page", "PageReader"]

_LINK = re.compile(r'<([^<>]*+)>((?:[^<"]++|"[^"]*+")*+)')
_PARAMETER = re.compile(r';\s*+([\w*-]++)\s*+=\s*+(?:"([^"]*+)"|([^\s;,]*+))')


class Element(NamedTuple):
    key: str
    fingerprint: str
    data: Value


@attrs.frozen(kw_only=True)
class Page:
    elements: list[Element]
    kind: str | None  # None if it says nothing of what the source's answers are like
    is_whole_answer: bool
    has_matched: bool  # `items` gave something, if only null
    may_hide_items: bool  # `items` gave nothing, and yet there is a list
    cursor: Value
    next_url: str | None
    has_next: bool
    fingerprint: str
    complaint: PipoError | None  # about something that did not stop it


class PageReader:
    def __init__(self, settings: PollSettings, expressions: Expressions) -> None:
        self._settings = settings
        self._scope = expressions.scope
        self._compiled = {
            name: compile_expression(expressions.parse(source))
            for name in ("items", "key", "cursor", "next")
            if (source := getattr(settings, name))
        }
        paths = paths_in(expressions.parse(settings.items)) if settings.items else []
        self._lists_links = ("data", "links") in paths  # the one list that a page has

    def read(
        self, answer: Answer, *, number: int, since: Value, cursor: Value, kind_before: str | None
    ) -> Page:
        """Blocks. `since` is the cursor of the request, and `cursor` that of the page before."""
        settings = self._settings
        content = read_answer(answer, settings.parse, settings.select)
        if stands_for_nothing(kind_before, content, settings):
            content = Content("nothing", None)
        response = {"status": answer.status, "url": answer.url, "headers": dict(answer.headers)}
        known = {"data": content.data, "response": response}
        is_whole = not settings.items and content.kind != "feed"
        in_doubt = is_in_doubt(answer, content, settings)
        if in_doubt and was_structured(kind_before, content, settings):
            raise refusal_of(answer, content)
        is_empty = content.kind == "nothing"
        found = None if is_empty else self._evaluated("items", known | {"cursor": since})
        may_be_empty = content.kind == "html" and self._lists_links
        is_a_list = isinstance(found, list) and bool(found or may_be_empty)
        if in_doubt and settings.items and not is_a_list:
            raise refusal_of(answer, content)
        items = self._items(content, None if found is UNDEFINED else found)
        is_telling = not is_empty and content.data != "" and answer.status < 400
        complaints: list[PipoError] = []
        own_key = self._own_key(answer, number) if is_whole else None
        elements = [self._element(item, content, own_key, complaints) for item in items]
        moved = self._value("cursor", known | {"items": items, "cursor": cursor})
        next_url = None if settings.counts_pages else self._next_url(answer, known, number)
        return Page(
            elements=elements,
            kind=content.kind if is_telling else None,
            is_whole_answer=is_whole,
            has_matched=found is not UNDEFINED,
            may_hide_items=found is UNDEFINED and is_telling and holds_a_list(content.data),
            cursor=cursor if moved is None else moved,
            next_url=next_url,
            has_next=bool(items if settings.counts_pages else next_url),
            fingerprint=fingerprint_of([[each.fingerprint for each in elements], next_url]),
            complaint=complaints[0] if complaints else None,
        )

    def _items(self, content: Content, found: Value) -> list[Value]:
        if content.kind == "nothing":
            return []
        if self._settings.items:
            return found if isinstance(found, list) else [] if found is None else [found]
        if content.kind == "feed":
            return list(content.data["entries"])
        is_past_the_end = self._settings.counts_pages and content.data in (None, "", [], {})
        return [] if is_past_the_end else [content.data]

    def _own_key(self, answer: Answer, number: int) -> str:
        """As written, so that neither a secret nor the cursor is in it."""
        if number == 1:
            return self._settings.url
        return f"{self._settings.url}#{number}" if self._settings.counts_pages else answer.url

    def _element(
        self, item: Value, content: Content, own_key: str | None, complaints: list[PipoError]
    ) -> Element:
        whole = fingerprint_of(item)
        key: Value = own_key
        if self._settings.key:
            try:
                key = self._value("key", {"item": item, "data": content.data})
            except PipoError as error:
                key = None
                hint = f"such elements are known by their content; {error.hint}"
                complaints[:] = [PipoError(error.code, error.message, hint=hint)]
        elif content.kind == "feed" and isinstance(item, dict):
            key = item.get("id")
        # `links` are those of the whole page, and a selection is not to change with them.
        is_selection = own_key and content.kind == "html" and self._settings.select
        fingerprint = fingerprint_of(item["html"]) if is_selection else whole
        return Element(whole if key is None else as_text(key), fingerprint, item)

    def _next_url(self, answer: Answer, known: dict[str, Value], number: int) -> str | None:
        if not self._settings.next:
            return None
        link = _next_in(answer.headers.get("link", ""))
        written = self._value("next", known | {"link": link, "page": number})
        if written is None or written is False or written == "":
            return None
        if isinstance(written, str) and (address := address_of(written, base=answer.url)):
            return address
        raise answer.request.failure(
            "decode",
            "answered, but with.next gives no http or https URL",
            hint="make it give the next page's address as text, and null after the last page",
        )

    def _value(self, name: str, variables: dict[str, Value]) -> Value:
        """None if it is not set, or gives nothing."""
        value = self._evaluated(name, variables)
        return None if value is UNDEFINED else value

    def _evaluated(self, name: str, variables: dict[str, Value]) -> Value:
        if name not in self._compiled:
            return None
        try:
            return clean(self._compiled[name](self._scope(**variables)))
        except ExpressionError as error:
            raise ExpressionError(f"with.{name}: {error.message}", hint=error.hint) from None


def _next_in(link_header: str) -> str | None:
    for link in _LINK.finditer(link_header):
        for name, in_quotes, bare in _PARAMETER.findall(link[2]):
            if name.lower() == "rel" and "next" in (in_quotes or bare).lower().split():
                return link[1]
    return None
