"""Split lines into rows of cells, for a known delimiter. The one place that parses CSV."""

import csv
import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from pipo_connectors.formats.errors import FormatError, excerpt

__all__ = [
    "BLANKS",
    "MOST_STREAMED_CHARACTERS",
    "Row",
    "UnclosedQuote",
    "refuse_stray_quote",
    "rows_and_faults",
    "rows_of",
    "split_lines",
]

BLANKS = " \t\r\n"

# A cell in memory is many times its size in the file, so one row must not grow without end.
_MOST_CELL_CHARACTERS = 1 << 24
_MOST_DELIMITERS = 1_000_000
MOST_STREAMED_CHARACTERS = 1 << 20

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_QUOTING = 'put the whole cell in quotes, and write each quote inside it as ""'


class Row(NamedTuple):
    line: int  # where it starts, counted from 1
    cells: list[str]
    source: str


class _BrokenRow(FormatError):
    def __init__(self, line: int, fault: str, *, hint: str) -> None:
        super().__init__(f"line {line} {fault}", hint=hint)
        self.line = line


class UnclosedQuote(_BrokenRow):
    """The lines ended inside a quoted cell."""


def split_lines(text: str) -> Iterator[str]:
    """Yield lines with their ends. `str.splitlines` would also cut at U+2028 and form feeds."""
    return map(re.Match.group, _LINE.finditer(text))


def rows_of(lines: Iterable[str], delimiter: str, *, first_line: int) -> Iterator[Row]:
    """Yield the rows that hold something. `lines` keep their line ends."""
    return _rows(lines, delimiter, first_line, [], most_characters=math.inf)


def rows_and_faults(
    lines: Iterable[str], delimiter: str, *, first_line: int
) -> Iterator[Row | FormatError]:
    """Like `rows_of`, but a row that cannot be parsed costs only its first line."""
    rest, line, most = iter(lines), first_line, MOST_STREAMED_CHARACTERS
    again: list[str] = []
    while True:
        taken: list[str] = []
        try:
            yield from _rows(chain(again, rest), delimiter, line, taken, most_characters=most)
            return
        except _BrokenRow as broken:
            yield broken
            line = broken.line + 1
        # What an open quote swallowed is read line by line, or each could swallow the rest anew.
        for text in taken[1:-1]:
            try:
                yield from _rows([text], delimiter, line, [], most_characters=most)
            except FormatError as fault:
                yield fault
            line += 1
        again = taken[1:][-1:]


def _rows(
    lines: Iterable[str], delimiter: str, line: int, taken: list[str], *, most_characters: float
) -> Iterator[Row]:
    """After an error, `taken` holds the lines of the row that caused it."""
    # The limit is process-wide, and 128 KiB unless raised.
    csv.field_size_limit(max(csv.field_size_limit(), _MOST_CELL_CHARACTERS))
    rest, ended = iter(lines), False
    first = ""

    def take() -> Iterator[str]:
        nonlocal ended
        delimiters = characters = 0
        while True:
            if not taken:
                text, delimiters, characters = first, first.count(delimiter), len(first)
            elif text := next(rest, ""):
                delimiters, characters = delimiters + text.count(delimiter), characters + len(text)
            else:
                break
            taken.append(text)
            if characters > most_characters:
                raise _BrokenRow(
                    line,
                    f"starts a row of over {most_characters} characters",
                    hint="look for a quote that is not closed",
                )
            if delimiters > _MOST_DELIMITERS:
                raise _too_large(line)
            yield text
        ended = True

    nothing = BLANKS + delimiter
    reader = csv.reader(take(), delimiter=delimiter, strict=True)
    try:
        for first in rest:
            if '"' not in first and len(first) <= _MOST_DELIMITERS:  # most lines, and much quicker
                if first.strip(nothing):
                    yield tuple.__new__(Row, (line, first.rstrip("\r\n").split(delimiter), first))
                line += 1
                continue
            cells, source = next(reader), "".join(taken)
            # A lone "" is how a one-column table spells an empty value.
            if source.strip(nothing) and (len(cells) == 1 or any(cells)):
                yield tuple.__new__(Row, (line, cells, source))
            line += len(taken)
            taken.clear()
    except csv.Error as error:
        if ended:
            raise UnclosedQuote(line, "opens a quote that is never closed", hint=_QUOTING) from None
        if "field limit" in str(error):
            raise _too_large(line) from None
        raise _BrokenRow(
            line,
            f"has a quoted cell that does not end at a {delimiter!r} or a line end",
            hint=f"{_QUOTING}; if something else separates the cells, set the input's "
            "with.delimiter",
        ) from None


def refuse_stray_quote(row: Row) -> None:
    """The parser keeps a quote in an unquoted cell, so `1, "a,b"` would pass as three cells."""
    start = 0
    for cell in row.cells:
        if row.source.startswith('"', start):
            start += len('""') + cell.count('"')
        elif '"' in cell:
            raise FormatError(
                f"line {row.line} has a quote inside the unquoted cell {excerpt(cell)}",
                hint=_QUOTING,
            )
        start += len(cell) + 1


def _too_large(line: int) -> FormatError:
    return _BrokenRow(
        line,
        f"starts a row with a cell of over {_MOST_CELL_CHARACTERS} characters, "
        f"or with over {_MOST_DELIMITERS} delimiters",
        hint="look for a quote that is not closed, or send data of that size as bytes",
    )
