"""Answer checks and lookups from a SQLite file, which is opened read-only."""

import base64
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice

from pipo_connectors.capabilities.folder import Folder
from pipo_connectors.failures import StepError
from pipo_connectors.sqlite.databases import Databases, bound
from pipo_connectors.sqlite.statements import for_rows
from pipo_connectors.tables.reading import MOST_BYTES, Asked, as_row, too_much
from pipo_connectors.tables.rows import quoted
from pipo_lang.values import Value, clean, duration_text, read_stored_json

__all__ = ["LookupReader", "SqliteReader"]

# More than an answer may hold, since a query may take a whole packet and give a part of it.
_MOST_VALUE_BYTES = 64 << 20


class SqliteReader:
    def __init__(self, folder: Folder, timeout_ms: float, table: str = "") -> None:
        self._databases = Databases(folder)
        self._timeout_ms = timeout_ms
        self._table = quoted(table)

    def holds(self, target: str, columns: Sequence[str], rows: list[list[Value]]) -> list[Value]:
        equal = " and ".join(
            f"stored.{quoted(name)} = +given.column{n}" for n, name in enumerate(columns, 1)
        )
        sql = (
            f"select json_group_array(exists (select 1 from {self._table} as stored "
            f"where {equal})) from :rows as given"
        )
        statements = for_rows(sql, list(map(bound, rows)))
        with self._databases.using(target) as db:
            answers = [db.execute(*each).fetchone()[0] for each in statements]
        return [found for answer in answers for found in read_stored_json(answer)]

    def count(self, target: str, queries: Sequence[Asked]) -> list[int]:
        with self._databases.using(target) as db:
            return [self._count(db, asked) for asked in queries]

    def fetch(self, target: str, queries: Sequence[Asked]) -> list[list[dict[str, Value]]]:
        with self._databases.using(target) as db:
            return [self._fetch(db, asked) for asked in queries]

    def close(self) -> None:
        self._databases.close()

    def _count(self, db: sqlite3.Connection, asked: Asked) -> int:
        with self._running(db, asked) as cursor:
            return sum(1 for _ in islice(cursor, asked.most_rows))

    def _fetch(self, db: sqlite3.Connection, asked: Asked) -> list[dict[str, Value]]:
        rows, size = [], 0
        with self._running(db, asked) as cursor:
            names = [column[0] for column in cursor.description or ()]
            for values in islice(cursor, asked.most_rows):
                size += sum(len(each) if isinstance(each, str | bytes) else 8 for each in values)
                if size > MOST_BYTES:
                    raise too_much()
                rows.append(as_row(zip(names, map(_value, values), strict=True)))
        return rows

    @contextmanager
    def _running(self, db: sqlite3.Connection, asked: Asked) -> Iterator[sqlite3.Cursor]:
        deadline = time.monotonic() + self._timeout_ms / 1000
        db.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
        try:
            with closing(db.execute(asked.sql, bound(asked.params))) as cursor:
                yield cursor
        except sqlite3.OperationalError as error:
            if getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_INTERRUPT:
                raise
            raise StepError(
                "timeout",
                f"the query took more than {duration_text(round(self._timeout_ms))}",
                hint="index the columns that it searches",
            ) from None


class LookupReader(SqliteReader):
    """Has SQLite refuse a huge value. A check cannot: it must read whatever was written."""

    def _fetch(self, db: sqlite3.Connection, asked: Asked) -> list[dict[str, Value]]:
        db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MOST_VALUE_BYTES)
        try:
            return super()._fetch(db, asked)
        except sqlite3.DataError as error:
            if getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_TOOBIG:
                raise
            raise StepError(
                "too_large",
                f"the query met a value of more than {_MOST_VALUE_BYTES >> 20} MiB",
                hint="leave that column or param out, or build less in the query",
            ) from None


def _value(stored: Value) -> Value:
    return base64.b64encode(stored).decode() if isinstance(stored, bytes) else clean(stored)
