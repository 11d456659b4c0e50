"""A file as far as it can be made out: its entries, and where each key and value stands."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import attrs

from pipo_lang.diagnostics import KeyPath

__all__ = ["Entry", "Sketch", "Span", "Token", "mapping_at", "value_at"]


class Span(NamedTuple):
    start: int
    end: int


@attrs.define
class Token:
    """A key or a scalar. A `word` stands alone: it is the value at `path`, or a key begun in it."""

    role: Literal["key", "value", "word"]
    path: KeyPath
    outer: Span  # with its quotes, or its `|`
    inner: Span
    quote: str = ""
    in_flow: bool = False


@attrs.define
class Entry:
    """A member of a map or an item of a list."""

    path: KeyPath
    start: int
    end: int
    key: Token | None = None
    scalar: Token | None = None
    brackets: Span | None = None
    children: list["Entry"] = attrs.Factory(list)

    def descendants(self) -> Iterator["Entry"]:
        for child in self.children:
            yield child
            yield from child.descendants()


@attrs.frozen
class Sketch:
    text: str
    root: Entry
    tokens: list[Token]
    definition: dict[str, Any]  # every scalar is text, and a missing value is None

    def token_at(self, offset: int) -> Token | None:
        return next((t for t in self.tokens if t.outer.start <= offset <= t.outer.end), None)

    def key_of(self, path: KeyPath) -> Token | None:
        return next((t for t in self.tokens if t.role == "key" and t.path == path), None)

    def text_of(self, span: Span) -> str:
        return self.text[span.start : span.end]


def value_at(value: Any, path: KeyPath) -> Any:
    for key in path:
        if isinstance(value, list) and isinstance(key, int):
            value = value[key] if key < len(value) else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value


def mapping_at(value: Any, path: KeyPath) -> dict[str, Any]:
    found = value_at(value, path)
    return found if isinstance(found, dict) else {}
