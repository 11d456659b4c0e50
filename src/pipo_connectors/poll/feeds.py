"""RSS, Atom and JSON Feed as one shape: `{title, link, entries}`. Reading blocks."""

import calendar
import html
import io
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urljoin

from pipo_connectors.fetching.repeats import refuse_repeats
from pipo_connectors.fetching.seen import fingerprint_of
from pipo_connectors.formats.errors import FormatError
from pipo_lang.values import Value, as_text, iso_time

__all__ = ["is_json_feed", "is_xml_feed", "read_json_feed", "read_xml_feed"]

_ROOT = re.compile(
    r"(?:[\s\ufeff]++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*+)?>)*+"
    r"(?P<start><(?P<name>(?:[\w.-]++:)?(?:rss|feed|RDF))(?=[\s/>])[^>]*+>)",
    re.DOTALL | re.IGNORECASE,
)
_BASE = re.compile(r"""[\s:]base\s*+=\s*+("[^"<]*+"|'[^'<]*+')""", re.IGNORECASE)
_LINKED = re.compile(r"<(?:[\w.-]++:)?(?:entry|item|link)\b", re.IGNORECASE)
_CHARACTER_NUMBER = re.compile(r"&#(?:[xX]([0-9a-fA-F]++)|([0-9]++));")


def is_xml_feed(text: str) -> bool:
    root = _ROOT.match(text)
    # RDF also carries much that is no feed.
    return bool(root and (root["name"][-3:].lower() != "rdf" or "<channel" in text))


def is_json_feed(data: Value) -> bool:
    return (
        isinstance(data, dict)
        and "//jsonfeed.org/version/" in as_text(data.get("version"))
        and isinstance(data.get("items"), list)
    )


def read_xml_feed(text: str, url: str) -> Value:
    import feedparser

    root = _ROOT.match(text)
    assert root
    # The library would mend it, and half an entry would then pass for the whole.
    if not (root["start"].endswith("/>") or f"</{root['name']}" in text):
        raise FormatError("the feed is cut short", hint="if this goes on, tell its publisher")
    # Without what precedes the root there is no DOCTYPE, so no entity to expand or to fetch.
    document = _CHARACTER_NUMBER.sub(_existing_character, text[root.start("start") :])
    longest_base = max((len(base[1]) for base in _BASE.finditer(document)), default=0)
    links = sum(1 for _ in _LINKED.finditer(document))
    refuse_repeats("the base address of its links", len(url) + longest_base, times=links)
    try:
        # A stream, since it takes text for a URL and bytes for the name of a file.
        parsed = feedparser.parse(
            io.BytesIO(document.encode()), sanitize_html=False, resolve_relative_uris=False
        )
    except Exception as error:  # noqa: BLE001 - its lenient parser has no error type of its own
        raise FormatError(
            f"the feed is malformed ({type(error).__name__})", hint="run it through a validator"
        ) from None
    entries = [_xml_entry(dict(entry), url) for entry in parsed.entries]
    about = dict(parsed.feed)
    return _feed(_title(about), _link(about, url), entries)


def read_json_feed(data: Value, url: str) -> Value:
    author, items = _json_author(data), [item for item in data["items"] if isinstance(item, dict)]
    refuse_repeats("the feed's address and author", len(url) + len(author or ""), times=len(items))
    entries = [_json_entry(item, author, url) for item in items]
    return _feed(_text(data.get("title")), _absolute(data.get("home_page_url"), url), entries)


def _feed(title: str | None, link: str | None, entries: list[dict[str, Value]]) -> Value:
    refuse_repeats(
        "the feed's title and link", len(title or "") + len(link or ""), times=len(entries)
    )
    for entry in entries:
        entry["id"] = entry["id"] or entry["link"] or fingerprint_of(entry)
        entry["feed"] = {"title": title, "link": link}
    return {"title": title, "link": link, "entries": entries}


def _xml_entry(entry: dict[str, Any], url: str) -> dict[str, Value]:
    content = _text(entry["content"][0].get("value")) if entry.get("content") else None
    summary = _text(entry.get("summary"))
    is_copied = summary == content and "summary_detail" not in entry
    return {
        "id": _text(entry.get("id")),
        "title": _title(entry),
        "link": _link(entry, url),
        "published": _xml_time(entry.get("published_parsed")),
        "updated": _xml_time(entry.get("updated_parsed")),
        "summary": None if is_copied else summary,
        "content": content,
        "author": _text(entry.get("author_detail", {}).get("name") or entry.get("author")),
    }


def _json_entry(item: dict[str, Value], feed_author: str | None, url: str) -> dict[str, Value]:
    return {
        "id": _text(item.get("id")),
        "title": _text(item.get("title")),
        "link": _absolute(item.get("url") or item.get("external_url"), url),
        "published": _json_time(item.get("date_published")),
        "updated": _json_time(item.get("date_modified")),
        "summary": _text(item.get("summary")),
        "content": _text(item.get("content_html") or item.get("content_text")),
        "author": _json_author(item) or feed_author,
    }


def _json_author(holder: dict[str, Value]) -> str | None:
    authors = holder.get("authors")
    first = authors[0] if authors and isinstance(authors, list) else holder.get("author")
    return _text(first.get("name") if isinstance(first, dict) else first)


def _title(element: dict[str, Any]) -> str | None:
    title = _text(element.get("title"))
    is_html = "html" in element.get("title_detail", {}).get("type", "")
    return html.unescape(title) if title and is_html else title


def _link(element: dict[str, Any], url: str) -> str | None:
    link = element.get("link") or ""
    # The library takes any id for the link where there is none.
    if element.get("guidislink") and link == element.get("id") and not link.startswith("http"):
        return None
    return _absolute(link, url)


def _absolute(link: Value, base: str) -> str | None:
    text = _text(link)
    with suppress(ValueError):
        return text and urljoin(base, text)
    return text


def _text(value: Value) -> str | None:
    return None if value is None else as_text(value).strip() or None


def _xml_time(parts: tuple[int, ...] | None) -> str | None:
    with suppress(ValueError, OverflowError):
        return iso_time(calendar.timegm(parts) * 1000) if parts else None
    return None


def _json_time(text: Value) -> str | None:
    with suppress(TypeError, ValueError, OverflowError):
        time = datetime.fromisoformat(text)
        return iso_time(round(time.replace(tzinfo=time.tzinfo or UTC).timestamp() * 1000))
    return None


def _existing_character(reference: re.Match[str]) -> str:
    """The library raises on a number that is no character, which would cost every entry."""
    digits = (reference[1] or reference[2]).lstrip("0")[:9] or "0"
    number = int(digits, 16 if reference[1] else 10)
    exists = 0 < number < 0xD800 or 0xDFFF < number <= 0x10FFFF
    return f"&#{number};" if exists else "\ufffd"
