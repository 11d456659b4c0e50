"""A short look into another pipeline's journal.

The file is opened anew for each look, so it may be made, replaced or deleted in between.
"""

import functools
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib import resources
from typing import Any, Protocol

from pipo_lang.errors import PipoError
from pipo_runner.journal.opening import connect, named_queries

__all__ = ["Ask", "snapshot_of"]


class Ask(Protocol):
    def __call__(self, query: str, /, **parameters: object) -> Any:
        """The query's one row, or None."""


@contextmanager
def snapshot_of(path: str) -> Iterator[Ask | None]:
    """None while there is no journal. Raises `PipoError` for one that cannot be read."""
    if not os.path.exists(path):
        yield None
        return
    try:
        with closing(connect(path, "ro")) as db:

            def ask(query: str, /, **parameters: object) -> Any:
                return db.execute(_queries()[query], parameters).fetchone()

            db.execute("begin")
            yield ask if ask("is_ready")[0] else None
    except sqlite3.Error as error:
        raise PipoError(
            "journal",
            f"the journal {path} cannot be read: {error}",
            hint="its events follow once it can; `pipo status` on that pipeline may say more",
        ) from None


@functools.cache
def _queries() -> dict[str, str]:
    return named_queries(resources.files(__package__) / "queries.sql")
