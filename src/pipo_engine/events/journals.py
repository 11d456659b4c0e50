"""Tell whether a journal has new events, without troubling its runner or reading any of them."""

from typing import NamedTuple

from pipo_connectors.capabilities.journals import Place
from pipo_engine.stamps import Stamp, journal_stamp
from pipo_runner.following.places import last_place, last_place_by, still_holds
from pipo_runner.following.snapshots import snapshot_of

__all__ = ["Extent", "Stirrings", "extent_of", "seq_before_newest"]


class Extent(NamedTuple):
    last_seq: int = 0
    end: Place | None = None  # by which the next look knows the journal again
    shared_seq: int | None = None  # if it is another journal: the last event that both have


class Stirrings:
    """Says when a journal is worth a look. Times are in seconds, on any steady clock."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._seen: Stamp | None = None
        self._changed_at = self._looked_at = 0.0

    def is_due(self, now: float, *, in_doubt_for: float = 0) -> bool:
        """A commit shows only once it is synced, and by then its file has long changed.

        So every change is followed by further looks, each after twice as long a wait.
        """
        seen = journal_stamp(self._path)
        if not seen or seen != self._seen:
            self._seen, self._changed_at = seen, now
        quiet = self._looked_at - self._changed_at
        if is_due := quiet < in_doubt_for or now - self._looked_at >= quiet:
            self._looked_at = now
        return is_due


def extent_of(path: str, earlier_end: Place | None = None) -> Extent:
    """Blocks. A journal that is missing is an empty one. Raises `PipoError`."""
    with snapshot_of(path, code="unavailable") as ask:
        if not ask:
            return Extent()
        extent = Extent(ask("bounds", seq=0)[1], last_place(ask))
        if earlier_end and not still_holds(ask, earlier_end):
            return extent._replace(shared_seq=last_place_by(ask, earlier_end.at).seq)
        return extent


def seq_before_newest(path: str, count: int) -> int:
    """Blocks. Raises `PipoError`."""
    with snapshot_of(path, code="unavailable") as ask:
        return int(ask("before_newest", count=count)[0]) if ask else 0
