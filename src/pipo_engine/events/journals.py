"""Tell whether a journal has new events, without troubling its runner or reading any of them."""

import functools
import os
from contextlib import suppress
from importlib import resources
from typing import Any, NamedTuple

from pipo_runner.journal.fragments import with_fragments
from pipo_runner.journal.opening import named_queries
from pipo_runner.journal.peeking import peek

__all__ = ["Extent", "Stirrings", "extent_of", "seq_before_newest"]


class Extent(NamedTuple):
    made_at: int | None = None  # tells a journal from the one that it replaced
    last_seq: int = 0
    last_at: int = 0


class Stirrings:
    """Says when a journal is worth a look. Times are in seconds, on any steady clock."""

    def __init__(self, path: str) -> None:
        self._files = (path, f"{path}-wal")
        self._seen: list[int] | None = None
        self._changed_at = self._looked_at = 0.0

    def is_due(self, now: float, *, in_doubt_for: float = 0) -> bool:
        """A commit shows only once it is synced, and by then its file has long changed.

        So every change is followed by further looks, each after twice as long a wait.
        """
        seen: list[int] = []
        for file in self._files:
            with suppress(OSError):
                status = os.stat(file)
                # A reader makes an empty log, which is no news.
                seen += [status.st_ino, status.st_mtime_ns, status.st_size] * bool(status.st_size)
        if seen != self._seen:
            self._seen, self._changed_at = seen, now
        quiet = self._looked_at - self._changed_at
        if is_due := quiet < in_doubt_for or now - self._looked_at >= quiet:
            self._looked_at = now
        return is_due


def extent_of(path: str) -> Extent:
    """Blocks. A journal that is missing is an empty one. Raises `PipoError`."""
    return Extent(*_row(path, "extent"))


def seq_before_newest(path: str, count: int) -> int:
    """Blocks. Raises `PipoError`."""
    return int(next(iter(_row(path, "before_newest", count=count)), 0))


def _row(path: str, query: str, **parameters: object) -> Any:
    if not os.path.isfile(path):
        return ()
    hint = "`pipo doctor` checks it"
    with peek(path, _queries(), code="unavailable", what="the journal", hint=hint) as ask:
        return ask(query, **parameters) if ask else ()


@functools.cache
def _queries() -> dict[str, str]:
    files = (resources.files(each) / "queries.sql" for each in ("pipo_runner.history", __package__))
    return with_fragments({k: v for file in files for k, v in named_queries(file).items()})
