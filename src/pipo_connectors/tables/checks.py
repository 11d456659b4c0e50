"""Look for written rows through a second, read-only connection, as any other reader would."""

from collections.abc import Sequence

import attrs

from pipo_connectors.outputs import Question
from pipo_connectors.tables.reading import Asked, Reader
from pipo_connectors.tables.settings import RecordExistsSettings, RowCountSettings, TableSettings
from pipo_lang.values import Value, as_text

__all__ = ["TIMEOUT_MS", "Query", "RecordExists", "RowCount"]

TIMEOUT_MS = 5_000


@attrs.define
class _Check:
    _reader: Reader

    def close(self) -> None:
        self._reader.close()


class RecordExists(_Check):
    def __init__(self, settings: RecordExistsSettings, output: TableSettings, reader: Reader):
        super().__init__(reader)
        self._columns = list(settings.where)
        self._at_key = next((n for n, c in enumerate(self._columns) if (c,) == output.keys), None)
        self._absent = f"{output.table} has no row with that {' and '.join(settings.where)}"

    def check(self, questions: Sequence[Question]) -> list[str | None]:
        rows = [self._sought(question) for question in questions]
        found = self._reader.holds(questions[0].target, self._columns, rows)
        return [None if each else self._absent for each in found]

    def _sought(self, question: Question) -> list[Value]:
        # A value that is missing becomes NULL, which equals nothing. Leaving its
        # column out would let some other packet's row pass the check.
        row = list(map(question.settings["where"].get, self._columns))
        if self._at_key is not None and row[self._at_key] == question.key:
            row[self._at_key] = question.receipt  # meta.key is text, even for the key 7
        return row


class RowCount(_Check):
    def __init__(self, settings: RowCountSettings, reader: Reader) -> None:
        super().__init__(reader)
        # A template that renders to nothing must not fall back to the default.
        self._unrendered = None if isinstance(settings.min, str) else settings.min

    def check(self, questions: Sequence[Question]) -> list[str | None]:
        leasts = [as_text(q.settings.get("min", self._unrendered)).strip() for q in questions]
        asked = [_asked(q, _whole(least) or 0) for q, least in zip(questions, leasts, strict=True)]
        counts = self._reader.count(questions[0].target, asked)
        return [_too_few(count, least) for count, least in zip(counts, leasts, strict=True)]


class Query(_Check):
    def check(self, questions: Sequence[Question]) -> list[str | None]:
        answers = self._reader.fetch(questions[0].target, [_asked(q, 1) for q in questions])
        return [_untrue(rows[0]) if rows else "the query gave no row" for rows in answers]


def _asked(question: Question, most_rows: int) -> Asked:
    settings = question.settings
    sql = as_text(settings.get("sql", settings.get("query")))
    return Asked(sql, settings.get("params", ()), most_rows)


def _whole(text: str) -> int | None:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 19 else None


def _too_few(count: int, least: str) -> str | None:
    if _whole(least) is None:
        return f"min is {least!r} for this packet, which is not a whole number"
    return None if count == int(least) else f"the query gave {count} of {least} rows"


def _untrue(row: dict[str, Value]) -> str | None:
    return None if next(iter(row.values()), None) else "the query's first value is NULL, 0 or empty"
