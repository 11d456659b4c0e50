"""A short, read-only look into a journal that another process may be writing, or only making."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any, Protocol

from pipo_lang.errors import PipoError
from pipo_runner.journal.opening import connect

__all__ = ["Ask", "peek"]


class Ask(Protocol):
    def __call__(self, query: str, /, **parameters: object) -> Any:
        """The query's one row, or None."""


@contextmanager
def peek(
    path: str, queries: Mapping[str, str], *, code: str, what: str, hint: str
) -> Iterator[Ask | None]:
    """None until it has its tables. The `PipoError` for an unreadable one names `what`."""
    try:
        with closing(connect(path, "ro")) as db:

            def ask(query: str, /, **parameters: object) -> Any:
                return db.execute(queries[query], parameters).fetchone()

            db.execute("begin")
            is_ready = db.execute("select 1 from sqlite_schema where name = 'steps'").fetchall()
            yield ask if is_ready else None
    except sqlite3.Error as error:
        raise PipoError(code, f"{what} {path} cannot be read: {error}", hint=hint) from None
