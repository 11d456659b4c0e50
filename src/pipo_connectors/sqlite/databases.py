"""Open SQLite files for writing or for checking, and speak SQLite's names, values and errors."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from urllib.parse import quote

from pipo_connectors.capabilities.folder import Folder
from pipo_connectors.failures import FailureType, StepError
from pipo_lang.values import Value, write_json

__all__ = ["BUSY_TIMEOUT_S", "Databases", "bound"]

BUSY_TIMEOUT_S = 5
_MOST_OPEN = 16

_LOCKED: tuple[FailureType, str] = ("timeout", "another program holds it; set on_error.retry")
_FAILURES: dict[int, tuple[FailureType, str]] = {
    sqlite3.SQLITE_BUSY: _LOCKED,
    sqlite3.SQLITE_LOCKED: _LOCKED,
    sqlite3.SQLITE_FULL: ("disk_full", "free some space on that disk"),
    # A full disk looks like this too, under a quota or when the WAL's index has to grow.
    sqlite3.SQLITE_IOERR: ("disk_full", "check that the disk works and has free space"),
    sqlite3.SQLITE_CONSTRAINT: ("constraint", "reject such packets with a validate rule"),
    sqlite3.SQLITE_MISMATCH: ("constraint", "an INTEGER PRIMARY KEY takes only whole numbers"),
    sqlite3.SQLITE_TOOBIG: ("encode", "store less of the packet"),
    sqlite3.SQLITE_ERROR: (
        "schema",
        "the table needs a column for each field and a PRIMARY KEY or UNIQUE key column; "
        "`create: true` makes a missing table",
    ),
}
_OF_A_QUERY = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_READONLY)


class Databases:
    """Connections by path. They are read-only unless the folder is writable."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._open: dict[str, tuple[sqlite3.Connection, object]] = {}

    @contextmanager
    def using(self, path: str) -> Iterator[sqlite3.Connection]:
        """Raises `StepError` in place of SQLite's errors."""
        try:
            yield self._connection(path)
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
            failure, hint = _FAILURES.get(code, ("io", "check the path and its permissions"))
            if code in _OF_A_QUERY and not self._folder.writable:
                failure, hint = "schema", "it takes one read-only query, with a param for each ?"
            raise StepError(failure, f"{path}: {error}", hint=hint) from error

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1][0].close()

    def _connection(self, path: str) -> sqlite3.Connection:
        folder = self._folder
        if known := self._open.get(path):
            # A connection to a deleted or replaced file would go on writing rows,
            # and finding them, where nobody else can.
            if known[1] == folder.identity(folder.absolute(path)):
                return known[0]
            self._open.pop(path)[0].close()
        if len(self._open) == _MOST_OPEN:
            self._open.pop(next(iter(self._open)))[0].close()
        real = folder.locate_for_writing(path) if folder.writable else folder.locate(path)
        connection = _connect(real, writable=folder.writable)
        self._open[path] = connection, folder.identity(real) or object()
        return connection


def _connect(real: str, *, writable: bool) -> sqlite3.Connection:
    connection = sqlite3.connect(
        f"file:{quote(real)}?mode={'rwc' if writable else 'ro'}",
        uri=True,
        timeout=BUSY_TIMEOUT_S,
        isolation_level=None,
        check_same_thread=False,
        cached_statements=48,
    )
    try:
        if writable:
            # With a rollback journal, only EXTRA syncs the folder, which is what commits.
            connection.executescript("pragma synchronous = extra; pragma fullfsync = on")
        else:
            # Read-only mode alone would still let ATTACH and VACUUM INTO reach other files.
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def bound(values: Iterable[Value]) -> list[object]:
    """The values as SQLite takes them. Booleans become 1 and 0 by themselves."""
    parameters: list[object] = []
    for value in values:
        kind = type(value)
        if kind is dict or kind is list:
            value = write_json(value)
        elif kind is int and not -(2**63) <= value < 2**63:
            raise StepError(
                "encode",
                f"{value} is too large for a SQLite integer",
                hint="store it as text, as in ${json(data.field)}",
            )
        parameters.append(value)
    return parameters
