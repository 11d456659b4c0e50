"""A short look into another pipeline's journal.

The file is opened anew for each look, so it may be made, replaced or deleted in between.
"""

import functools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources

from pipo_runner.journal.opening import named_queries
from pipo_runner.journal.peeking import Ask, peek

__all__ = ["Ask", "snapshot_of"]


@contextmanager
def snapshot_of(path: str, *, code: str = "journal") -> Iterator[Ask | None]:
    """None while there is no journal. Raises `PipoError` for one that cannot be read."""
    if not os.path.exists(path):
        yield None
        return
    hint = "its events follow once it can; `pipo status` on that pipeline may say more"
    with peek(path, _queries(), code=code, what="the journal", hint=hint) as ask:
        yield ask


@functools.cache
def _queries() -> dict[str, str]:
    return named_queries(resources.files(__package__) / "queries.sql")
