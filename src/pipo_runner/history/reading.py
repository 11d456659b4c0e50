"""A read-only connection to a journal, whose failures are errors for people."""

import functools
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources

from pipo_lang.errors import PipoError
from pipo_lang.values import Value, read_stored_json
from pipo_runner.journal.fragments import with_fragments
from pipo_runner.journal.opening import connect, damaged, format_of, named_queries

__all__ = ["Reader"]

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Reader:
    def __init__(self, path: str) -> None:
        """Refuses a journal that is damaged, or not of this Pipo's format."""
        self._path = path
        self._sql = _queries()
        with self.reporting():
            self.db = connect(path, "ro")
        try:
            with self.reporting():
                self.db.executescript("pragma cache_size = -1024; pragma temp_store = memory")
                # Under a snapshot, so that a runner cannot cut the files while they are measured.
                with self.snapshot():
                    _require_current_format(path)
        except PipoError:
            self.close()
            raise

    def close(self) -> None:
        self.db.close()

    def ask(self, query: str, **parameters: object) -> list[Value]:
        """The one row of a query whose columns are JSON.

        One statement is one snapshot, and one row is one wait for the GIL.
        """
        with self.reporting():
            (row,) = self.db.execute(self._sql[query], parameters).fetchall()
        return [read_stored_json(cell) if isinstance(cell, str) else cell for cell in row]

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Let several statements see the journal as it is now."""
        try:
            with self.reporting():
                self.db.executescript("begin; select 1 from sqlite_schema limit 1")
            yield
        finally:
            self.db.rollback()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
                raise damaged(self._path, error) from error
            if not isinstance(error, sqlite3.OperationalError):
                raise
            raise PipoError(
                "unavailable",
                f"the journal {self._path} cannot be read: {error}",
                hint="check the free space and permissions of the Pipo home",
            ) from error


@functools.cache
def _queries() -> dict[str, str]:
    return with_fragments(named_queries(resources.files(__package__) / "queries.sql"))


@functools.cache
def _known_format() -> int:
    return len(list((resources.files("pipo_runner.journal") / "migrations").iterdir()))


def _require_current_format(path: str) -> None:
    known = _known_format()
    if (found := format_of(path)) != known:
        raise PipoError(
            "journal",
            f"{path} has format {found}, and this Pipo reads format {known}",
            hint="upgrade Pipo" if found > known else "start the pipeline once to update it",
        )
