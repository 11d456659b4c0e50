"""An answer's body as `data`, in the way that `parse` asks or that the answer suggests."""

import re
from typing import Literal, NamedTuple

from pipo_connectors.capabilities.web import Answer
from pipo_connectors.fetching.documents import document_text, media_type_of
from pipo_connectors.formats.errors import FormatError
from pipo_connectors.poll.feeds import is_json_feed, is_xml_feed, read_json_feed, read_xml_feed
from pipo_lang.errors import PipoError
from pipo_lang.values import JsonError, Value, read_json

__all__ = ["Content", "read_answer"]

_LEADING = b" \t\r\n\0\xef\xbb\xbf\xfe\xff"  # space, and byte-order marks
_JSON_FEED_VERSION = re.compile(r'"version"\s*+:\s*+"https?:\\?/\\?/jsonfeed\.org')


class Content(NamedTuple):
    kind: Literal["json", "text", "feed", "html", "nothing"]
    data: Value


def read_answer(answer: Answer, parse: str, select: str | None) -> Content:
    """Blocks."""
    try:
        return _read(answer, parse, select)
    except PipoError as error:
        hint = error.hint
        if isinstance(error, JsonError):
            hint = "check with.url, or say in with.parse what the answer is"
        what = f"answered {answer.status}, but that cannot be read: {error.message}"
        raise answer.request.failure("decode", what, hint=hint) from None


def _read(answer: Answer, parse: str, select: str | None) -> Content:
    if answer.status == 204:
        return Content("nothing", None)
    media_type, first = media_type_of(answer), answer.body[:1024].lstrip(_LEADING)[:1]
    if parse in ("auto", "feed") and first == b"<":
        text = document_text(answer, is_markup=True, default="utf-8")
        if is_xml_feed(text):
            return Content("feed", read_xml_feed(text, answer.url))
    if parse == "html" or (parse == "auto" and (select is not None or "html" in media_type)):
        from pipo_connectors.fetching.pages import read_page

        return Content("html", read_page(answer, select))
    text = document_text(answer, is_markup=first == b"<")
    if parse == "json":
        return Content("json", read_json(text))
    may_be_feed = first == b"{" and (parse == "feed" or _JSON_FEED_VERSION.search(text))
    if parse != "text" and (may_be_feed or "json" in media_type):
        if is_json_feed(data := read_json(text)):
            return Content("feed", read_json_feed(data, answer.url))
        if parse == "auto" and "json" in media_type:
            return Content("json", data)
    if parse == "feed":
        raise FormatError(
            "it is not RSS, Atom or JSON Feed",
            hint="check that with.url is the feed's own address, not its site's",
        )
    return Content("text", text)
