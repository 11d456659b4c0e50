"""Read CSV or JSON Lines as a stream, in which a bad row is an entry like any other."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain

from pipo_connectors.formats.csv_reading import records_and_faults
from pipo_connectors.formats.csv_rows import MOST_STREAMED_CHARACTERS
from pipo_connectors.formats.errors import FormatError
from pipo_lang.values import JsonError, Value, read_json

__all__ = ["Entry", "entries_in"]

# A row comes with a hash that identical rows share, and how many characters the header adds to it.
Entry = tuple[Value, int, int] | FormatError

_ONE_A_LINE = "write one JSON value on each line"


def entries_in(
    texts: Iterable[str], name: str, *, delimiter: str | None, header: str | None
) -> Iterator[Entry]:
    """`texts` are the file's text in pieces. Raises `FormatError` if no row can be read."""
    rest = filter(None, texts)
    opening = next(rest, "")
    lines = _lines_in(chain([opening], rest))
    if _is_json_lines(name.lower(), opening.lstrip()):
        return _json_entries(lines)
    return _csv_entries(records_and_faults(lines, delimiter=delimiter, header=header))


def _is_json_lines(name: str, opening: str) -> bool:
    if name.endswith((".csv", ".tsv")):
        return False
    is_array = name.endswith(".json") and opening.startswith("[")
    if is_array or opening.partition("\n")[0].strip() in ("{", "["):
        raise FormatError(
            "this is one JSON document, not JSON Lines", hint=f"{_ONE_A_LINE}, or use read: content"
        )
    return name.endswith((".jsonl", ".ndjson", ".json")) or opening.startswith("{")


def _csv_entries(records: Iterable[dict[str, str] | FormatError]) -> Iterator[Entry]:
    names_length = 0
    for each in records:
        if isinstance(each, dict):
            names_length = names_length or sum(map(len, each))
            yield each, hash(tuple(each.values())), names_length
        else:
            yield each


def _json_entries(lines: Iterable[str]) -> Iterator[Entry]:
    for number, line in enumerate(lines, 1):
        if len(line) > MOST_STREAMED_CHARACTERS:
            message = f"line {number} has over {MOST_STREAMED_CHARACTERS} characters"
            yield FormatError(message, hint=_ONE_A_LINE)
        elif text := line.strip():
            try:
                yield read_json(text), hash(text), 0
            except JsonError as error:
                yield FormatError(f"line {number} is not JSON: {error.message}", hint=_ONE_A_LINE)


def _lines_in(texts: Iterable[str]) -> Iterator[str]:
    """With their ends. Of a line that is too long, only enough is kept to show that it is."""
    held = ""
    for text in texts:
        lines = io.StringIO(held + text, newline="").readlines()
        held = lines.pop() if lines and not lines[-1].endswith("\n") else ""
        if not held.endswith("\r"):
            held = held[: MOST_STREAMED_CHARACTERS + 1]
        yield from lines
    if held:
        yield held
