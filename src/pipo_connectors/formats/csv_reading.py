"""Read a CSV table as records of column name to text.

A row becomes a record, or is empty, or is an error that names its line. Reading is lazy, so an
error can follow records that were already yielded.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice
from typing import TypeVar

from pipo_connectors.formats.csv_dialect import SAMPLE_LINES, choose_delimiter
from pipo_connectors.formats.csv_preamble import find_start, has_title, reads_as_prose
from pipo_connectors.formats.csv_rows import (
    MOST_STREAMED_CHARACTERS,
    Row,
    refuse_stray_quote,
    rows_and_faults,
    rows_of,
    split_lines,
)
from pipo_connectors.formats.errors import FormatError, excerpt

__all__ = ["read_records", "records_and_faults", "records_in_lines"]

T = TypeVar("T")

_LEADING_ROWS = 50
_MOST_READ_AHEAD = 4 * MOST_STREAMED_CHARACTERS  # room for a title, a header and two rows
_START_HINT = "if the table starts further down, put its first column's name in with.header"


def read_records(
    text: str, *, delimiter: str | None = None, header: str | None = None
) -> Iterator[dict[str, str]]:
    """Yield the records of `text`. `header` is the first column's name, to skip a preamble."""
    return records_in_lines(split_lines(text), delimiter=delimiter, header=header)


def records_in_lines(
    lines: Iterable[str], *, delimiter: str | None = None, header: str | None = None
) -> Iterator[dict[str, str]]:
    """Like `read_records`, for lines that keep their ends, as `open(newline="")` gives them."""
    table, delimiter, first_line = _table_in(lines, delimiter, header, most_ahead=math.inf)
    rows = rows_of(table, delimiter, first_line=first_line)
    leading = list(islice(rows, 3))
    if header is None and has_title(leading):
        _refuse_doubtful_title(leading.pop(0), leading[0], delimiter)
    if len(leading) < 2:
        raise FormatError(
            f"line {leading[0].line} is a header with no rows below it"
            if leading
            else "the table is empty",
            hint="send a line of column names, and at least one row",
        )
    for record in _records(leading[0], chain(leading[1:], rows), delimiter):
        if isinstance(record, FormatError):
            raise record
        yield record


def records_and_faults(
    lines: Iterable[str], *, delimiter: str | None = None, header: str | None = None
) -> Iterator[dict[str, str] | FormatError]:
    """Yield each row's record or error. Raises only if the header cannot be made out."""
    table, delimiter, first_line = _table_in(lines, delimiter, header, most_ahead=_MOST_READ_AHEAD)
    rows = rows_and_faults(table, delimiter, first_line=first_line)
    leading = _up_to(_MOST_READ_AHEAD, islice(rows, _LEADING_ROWS), _characters_of)
    sound = [row for row in leading if isinstance(row, Row)]
    if header is None and has_title(sound):
        _refuse_doubtful_title(sound[0], sound[1], delimiter)
        leading.remove(sound[0])
    elif header is None and sound:
        _refuse_preamble(sound)
    if not leading:
        return iter(())
    if isinstance(leading[0], FormatError):
        raise leading[0]
    return _records(leading[0], chain(leading[1:], rows), delimiter)


def _table_in(
    lines: Iterable[str], delimiter: str | None, header: str | None, *, most_ahead: float
) -> tuple[Iterable[str], str, int]:
    """The lines from the title or header on, their delimiter, and the first one's number."""
    start = find_start(lines, delimiter=delimiter, header=header)
    sample = _up_to(most_ahead, islice(start.lines, SAMPLE_LINES), len)
    if sample and "\0" in sample[0]:
        raise FormatError(
            f"line {start.line} holds NUL characters, so this is not text, or is UTF-16 "
            "without a byte-order mark",
            hint="save it as CSV in UTF-8, or set the input's with.encoding to utf-16le",
        )
    delimiter = start.delimiter or choose_delimiter(sample, first_line=start.line)
    return chain(sample, start.lines), delimiter, start.line


def _up_to(most: float, items: Iterable[T], size_of: Callable[[T], int]) -> list[T]:
    """The first items, ending with the one that takes their size past `most`."""
    taken = []
    for item in items:
        taken.append(item)
        if (most := most - size_of(item)) < 0:
            break
    return taken


def _characters_of(row: Row | FormatError) -> int:
    return len(row.source) if isinstance(row, Row) else 0


def _refuse_doubtful_title(title: Row, below: Row, delimiter: str) -> None:
    """One column of `1,5` or `Smith, Ann` has the same shape as a title above a table."""
    if reads_as_prose(below) or not any(map(str.isalpha, below.source)):
        raise FormatError(
            f"line {title.line} could be a title, or the header of one column whose cells "
            f"hold {delimiter!r} as line {below.line} does",
            hint="for a title, put the first column's name in the input's with.header; for one "
            "column, set with.delimiter to a character that its cells do not hold",
        )


def _refuse_preamble(rows: Sequence[Row]) -> None:
    """Notes above a table would be sent as its rows, and its real rows skipped as too wide."""
    width = len(rows[0].cells)
    table = list(dropwhile(lambda row: len(row.cells) <= width, rows))
    if len(table) >= 3 and all(len(row.cells) != width for row in table):
        raise FormatError(
            f"line {rows[0].line} has {_cells(width)}, but the rows from line {table[0].line} on "
            f"have {len(table[0].cells)}",
            hint=f"name every column; {_START_HINT}",
        )


def _records(
    header: Row, rows: Iterable[Row | FormatError], delimiter: str
) -> Iterator[dict[str, str] | FormatError]:
    names = _column_names(header)
    width = len(names)
    is_padded = width < len(header.cells)
    for row in rows:
        if isinstance(row, FormatError):
            yield row
            continue
        _, cells, source = row
        try:
            if is_padded or len(cells) != width or '"' in source:
                _refuse_misfit(row, header, width, delimiter)
        except FormatError as fault:
            yield fault
        else:
            yield dict(zip(names, cells))  # noqa: B905  # a keyword slows every row


def _refuse_misfit(row: Row, header: Row, named: int, delimiter: str) -> None:
    if '"' in row.source:
        refuse_stray_quote(row)
    if len(row.cells) != len(header.cells):
        raise FormatError(
            f"line {row.line} has {_cells(len(row.cells))}, but the header on "
            f"line {header.line} has {len(header.cells)}",
            hint=f"quote cells that hold {delimiter!r}, or set the input's with.delimiter; "
            + _START_HINT,
        )
    for index in range(named, len(row.cells)):
        if row.cells[index].strip():
            raise _unnamed(header, index, f", but line {row.line} has a value there")


def _column_names(header: Row) -> list[str]:
    refuse_stray_quote(header)
    names = [cell.strip() for cell in header.cells]
    # Spreadsheets pad every row out to the last column that was ever used.
    while len(names) > 1 and not names[-1]:
        names.pop()
    seen: set[str] = set()
    for index, name in enumerate(names):
        if not name:
            raise _unnamed(header, index)
        if name in seen:
            raise FormatError(
                f"the header on line {header.line} has the name {excerpt(name)} twice",
                hint=f"give each column its own name; {_START_HINT}",
            )
        seen.add(name)
    return names


def _unnamed(header: Row, index: int, detail: str = "") -> FormatError:
    return FormatError(
        f"the header on line {header.line} has no name for column {index + 1}{detail}",
        hint=f"name every column; {_START_HINT}",
    )


def _cells(count: int) -> str:
    return "1 cell" if count == 1 else f"{count} cells"
