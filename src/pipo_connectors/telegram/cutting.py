"""Cut a text to one of Telegram's limits, so that its markup still parses.

A limit applies to what is left once markup is parsed. It is counted in UTF-16 units, as
Telegram measures entities, which is never less than any other count of characters.
"""

import html
import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

__all__ = ["cut", "fits"]


class _Token(NamedTuple):
    kind: Literal["text", "escape", "open", "close", "mark"]
    written: str
    width: int = 0  # of an escape


_HTML = re.compile(r"(?P<tag><[^<>]*+>)|(?P<entity>&#?\w{1,10};)|[^<&]++|.", re.DOTALL)
_V2 = re.compile(
    r"(?P<escape>\\[\x01-\x7e])|(?P<quote>^(\*\*)?>)|(?P<pre>```([^\s`]*+\n)?)"
    r"|(?P<link>!?\[)|(?P<target>\](\((\\.|[^)\\\n])*+\))?)|(?P<mark>__|\|\||[_*~`])"
    r"|[^\\_*~`|\[\]!\n]++|.",
    re.DOTALL | re.MULTILINE,
)
_V2_IN_CODE = re.compile(r"(?P<escape>\\[\x01-\x7e])|[^\\`]++|.", re.DOTALL)
_LEGACY = re.compile(
    r"(?P<escape>\\[_*`\[])|(?P<open>```([^\s`]*+\n)?|[_*`\[])|[^\\_*`\[]++|.", re.DOTALL
)
_LEGACY_TARGET = re.compile(r"\](\([^)]*+\))?")


def fits(text: str, limit: int) -> bool:
    """In any mode. Quick, unlike `cut`."""
    return len(text) <= limit and _width(text) <= limit


def cut(text: str, limit: int, mode: str | None) -> str:
    tokens = _TOKENS[mode](text)
    kept: list[_Token] = []
    room = limit
    for token in tokens:
        width = _width(token.written) if token.kind == "text" else token.width
        if width > room:
            if token.kind == "text" and (start := _start_of(token.written, room)):
                kept.append(_Token("text", start))
            break
        kept.append(token)
        room -= width
    else:
        return text
    opened = 0  # after the last that is kept
    while kept and kept[-1].kind in ("open", "mark"):
        opened += kept.pop().kind == "open"
    unclosed = sum((token.kind == "open") - (token.kind == "close") for token in kept)
    for token in tokens if unclosed > 0 else ():
        opened += (token.kind == "open") - (token.kind == "close")
        if opened < 0:
            if (kept[-1], token.written) == (_Token("close", "_"), "__"):
                kept.append(_Token("mark", "**"))  # or Telegram would read __ and then _
            kept.append(token)
            opened, unclosed = 0, unclosed - 1
            if not unclosed:
                break
    return "".join(token.written for token in kept)


def _width(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2


def _start_of(text: str, room: int) -> str:
    return text[:room].encode("utf-16-le", "replace")[: 2 * room].decode("utf-16-le", "ignore")


def _html(text: str) -> Iterator[_Token]:
    for found in _HTML.finditer(text):
        if found["tag"]:
            yield _Token("close" if found[0].startswith("</") else "open", found[0])
        elif found["entity"]:
            yield _Token("escape", found[0], _width(html.unescape(found[0])))
        else:
            yield _Token("text", found[0])


def _markdown_v2(text: str) -> Iterator[_Token]:
    closers: list[str] = []
    position, is_quoted = 0, False
    while position < len(text):
        closer = closers[-1] if closers else None
        in_code = closer in ("`", "```")
        found = (_V2_IN_CODE if in_code else _V2).match(text, position)
        assert found
        kind, written = found.lastgroup, found[0]
        if in_code and closer and text.startswith(closer, position):
            kind, written = "mark", closer
        position += len(written)
        if kind == "target" or (kind == "mark" and written == closer):
            del closers[-1:]
            yield _Token("close", written)
        elif kind == "quote" or (
            is_quoted and written == "||" and text[position : position + 1] in "\n"
        ):
            is_quoted = kind == "quote"
            yield _Token("mark", written)
        elif kind in ("pre", "link", "mark"):
            closers.append({"pre": "```", "link": "]"}.get(kind, written))
            yield _Token("open", written)
        else:
            yield _Token("escape", written, 1) if kind else _Token("text", written)


def _legacy_markdown(text: str) -> Iterator[_Token]:
    """Its entities do not nest, and hold no escapes."""
    position = 0
    while found := _LEGACY.match(text, position):
        position = found.end()
        if not found["open"]:
            yield _Token("escape", found[0], 1) if found["escape"] else _Token("text", found[0])
            continue
        closer = "]" if found[0] == "[" else found[0][:3]
        if (end := text.find(closer, position)) < 0:
            yield _Token("text", text[found.start() :])
            return
        if target := closer == "]" and _LEGACY_TARGET.match(text, end):
            closer = target[0]
        yield from (_Token("open", found[0]), _Token("text", text[position:end]))
        yield _Token("close", closer)
        position = end + len(closer)


_TOKENS: dict[str | None, Callable[[str], Iterator[_Token]]] = {
    None: lambda text: iter([_Token("text", text)]),
    "HTML": _html,
    "MarkdownV2": _markdown_v2,
    "Markdown": _legacy_markdown,
}
