"""Cut YAML into tokens, including the comments and blank lines that the parser drops.

The parser says where each scalar ends. Between scalars, a `#` can only start a comment.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, cast

from strictyaml.ruamel import events as yaml

from pipo_lang.loading.events import Event

__all__ = ["Token", "column_of", "comments_of", "tokens_of", "written_span"]

Kind = Literal["blank", "marker", "comment", "property", "sign", "leaf", "body"]

_PROPERTY = r"&[^ \t\n,\[\]{}]+|![^ \t\n]*"
_BEFORE_CONTENT = re.compile(rf"(?:[ \t\n]+|#.*|{_PROPERTY})*")
_BETWEEN_LEAVES = re.compile(
    r"\n(?P<blank>[ \t]*)(?=\n)"
    r"|^(?P<marker>(?:---|\.\.\.)(?![^ \t\n])|%[^#\n]*)"
    r"|(?P<comment>#.*)"
    rf"|(?P<property>{_PROPERTY})"
    r"|(?P<sign>[^ \t\n])",
    re.MULTILINE,
)
_BLOCK_HEADER = re.compile(r"[|>][-+1-9]*")


class Token(NamedTuple):
    """A `leaf` is a scalar, an alias, or the header of a block scalar whose `body` follows."""

    kind: Kind
    text: str
    start: int
    end: int
    column: int
    gap: int | None  # the white space before it, or None if it starts its line

    @property
    def is_remark(self) -> bool:
        """Whether it adds nothing to the value."""
        return self.kind in ("blank", "marker", "comment")


def column_of(text: str, offset: int) -> int:
    return offset - text.rfind("\n", 0, offset) - 1


def written_span(text: str, event: Event) -> tuple[int, int]:
    """Where a scalar or an alias stands, without its anchor and tag. Empty if it is omitted."""
    start, end = event.start_mark.index, event.end_mark.index
    skipped = _BEFORE_CONTENT.match(text, start, end)
    assert skipped
    return skipped.end(), end


def tokens_of(text: str, events: Iterable[Event]) -> Iterator[Token]:
    done = 0
    for event in events:
        if not isinstance(event, yaml.ScalarEvent | yaml.AliasEvent):
            continue
        start, end = written_span(text, event)
        if start == end:
            continue
        yield from _between_leaves(text, done, start)
        if header := _BLOCK_HEADER.match(text, start):
            header_line_end = text.index("\n", start)
            end -= 1  # the last line end separates it from what follows
            yield _token(text, "leaf", start, header.end())
            yield from _between_leaves(text, header.end(), header_line_end)
            yield _token(text, "body", header_line_end, end)
        else:
            yield _token(text, "leaf", start, end)
        done = end
    yield from _between_leaves(text, done, len(text))


def comments_of(text: str, events: Iterable[Event]) -> list[str]:
    if "#" not in text:
        return []
    return [token.text for token in tokens_of(text, events) if token.kind == "comment"]


def _between_leaves(text: str, start: int, end: int) -> Iterator[Token]:
    for found in _BETWEEN_LEAVES.finditer(text, start, end):
        kind = cast(Kind, found.lastgroup)
        begins = found.start(kind)
        yield _token(text, kind, begins, begins + len(found[kind].rstrip(" \t")))


def _token(text: str, kind: Kind, start: int, end: int) -> Token:
    column = column_of(text, start)
    gap = 0
    while gap < column and text[start - gap - 1] in " \t":
        gap += 1
    return Token(kind, text[start:end], start, end, column, None if gap == column else gap)
