"""Retention's named queries, and the writer's connection to run them on."""

import functools
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import resources

from pipo_lang.values import Value, read_stored_json
from pipo_runner.journal.fragments import with_fragments
from pipo_runner.journal.opening import named_queries

__all__ = ["Session", "queries"]


@functools.cache
def queries() -> Mapping[str, str]:
    return with_fragments(named_queries(resources.files(__package__) / "queries.sql"))


class Session:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        db.executescript(queries()["prepare"])

    def run(self, query: str, *parameters: object) -> None:
        self.db.execute(queries()[query], parameters)

    def ask(self, query: str, parameters: Sequence[object] | dict[str, object] = ()) -> Value:
        """The answer is one JSON cell, since each row would cost a wait for the GIL."""
        rows = self.db.execute(queries()[query], parameters).fetchall()
        return read_stored_json(rows[0][0]) if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.db:
            self.db.execute("begin immediate")
            yield
