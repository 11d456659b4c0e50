"""Translate between offsets in plain text and an editor's lines and code units."""

import bisect
import re
from itertools import accumulate

from lsprotocol import types

from pipo_lang.assisting.differences import edits_between
from pipo_lang.assisting.sketch import Span
from pipo_lang.loading import Position

__all__ = ["Text"]

_BOM = "\ufeff"
# Not `str.splitlines`, which also breaks at U+2028 and the like, where no editor does.
_LINE_END = re.compile(r"\r\n?|\n")
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Text:
    def __init__(self, source: str, encoding: str) -> None:
        self.source = source
        self.plain = _plain(source)
        self._codec, self._unit_bytes = _UNITS[encoding]
        self._lines = self.plain.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines[:-1])]
        self._bom = self._units(_BOM) if source.startswith(_BOM) else 0

    def offset_at(self, position: types.Position) -> int:
        """A position beyond its line, or beyond the text, counts as that end."""
        if position.line >= len(self._lines):
            return len(self.plain)
        units = max(position.character - (0 if position.line else self._bom), 0)
        line, start = self._lines[position.line], self._starts[position.line]
        columns = range(len(line) + 1)
        return start + bisect.bisect(columns, units, key=lambda n: self._units(line[:n])) - 1

    def offset_of(self, position: Position) -> int:
        """Of a position as the checker counts it."""
        if position.line > len(self._lines):
            return len(self.plain)
        row = position.line - 1
        return self._starts[row] + min(position.col - 1, len(self._lines[row]))

    def range_of(self, span: Span) -> types.Range:
        return types.Range(self._position_of(span.start), self._position_of(span.end))

    def edits_to(self, changed: str) -> list[types.TextEdit]:
        first_end = _LINE_END.search(self.source)
        line_end = first_end[0] if first_end else "\n"
        return [
            types.TextEdit(self.range_of(span), text.replace("\n", line_end))
            for span, text in edits_between(self.plain, _plain(changed))
        ]

    def _position_of(self, offset: int) -> types.Position:
        row = bisect.bisect(self._starts, offset) - 1
        units = self._units(self.plain[self._starts[row] : offset])
        return types.Position(row, units + (0 if row else self._bom))

    def _units(self, text: str) -> int:
        return len(text.encode(self._codec, "surrogatepass")) // self._unit_bytes


def _plain(source: str) -> str:
    return _LINE_END.sub("\n", source.removeprefix(_BOM))
