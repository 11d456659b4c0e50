"""Places in a journal that may since have been thinned out, restored or replaced."""

import sys

from pipo_connectors.capabilities.journals import Place
from pipo_runner.following.snapshots import Ask

__all__ = ["last_place", "last_place_by", "row_holding", "still_holds"]


def row_holding(ask: Ask, seq: int) -> Place | None:
    """The end of the row that has this event or, if that is gone, of the last one before."""
    row = ask("row_holding", seq=seq)
    return Place(*row) if row else None


def last_place(ask: Ask) -> Place | None:
    return row_holding(ask, sys.maxsize)


def last_place_by(ask: Ask, at: int) -> Place:
    return Place(*ask("last_row_by", at=at) or [at])


def still_holds(ask: Ask, place: Place) -> bool:
    """Retention leaves a hole at the place. A restored or new journal has another row, or ends."""
    row = row_holding(ask, place.seq)
    if row and row.seq >= place.seq:
        return (row.at, row.row) == (place.at, place.row)
    return bool(ask("bounds", seq=place.seq)[1] >= place.seq)
