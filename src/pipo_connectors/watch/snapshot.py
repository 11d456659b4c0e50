"""Compare what is in a folder with what was sent, and wait for each difference to settle.

Pure. A stamp is a file's size and time of change; a file that is gone has None.
"""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

from pipo_connectors.capabilities.tree import Listing

__all__ = ["Change", "Snapshot", "modified_ms_in", "size_in", "unfinished"]

_UNFINISHED = " unfinished"


class Change(NamedTuple):
    name: str
    before: str | None
    after: str | None

    @property
    def event(self) -> Literal["create", "change", "delete"]:
        return "delete" if not self.after else "change" if self.before else "create"

    @property
    def resumes(self) -> bool:
        return bool(self.after and self.before and self.before.endswith(_UNFINISHED))


def size_in(stamp: str) -> int:
    return int(stamp.split()[0])


def modified_ms_in(stamp: str) -> int:
    return int(stamp.split()[1]) // 1_000_000


def unfinished(size: int) -> str:
    """The stamp of a file whose rows are still being sent. No file on disk has it."""
    return f"{size} 0{_UNFINISHED}"


class Snapshot:
    def __init__(self, sent: dict[str, str], *, settle_ms: float) -> None:
        self.sent = sent
        # A little longer, or a writer that pauses for exactly `settle` would be a toss-up.
        self._wait_ms = settle_ms + min(settle_ms / 4, 250)
        self._settling: dict[str, tuple[str | None, float]] = {}  # the stamp, and when it is due

    @property
    def next_due(self) -> float:
        return min((due for _, due in self._settling.values()), default=math.inf)

    def due(self, now: float) -> list[str]:
        return sorted(name for name, (_, due) in self._settling.items() if due <= now)

    def differences(self, listing: Listing) -> set[str]:
        """The names that a listing of everything gives reason to `notice`."""
        changed = {name for name, stamp in listing.stamps.items() if self.sent.get(name) != stamp}
        gone = {name for name in self.sent if name not in listing.stamps}
        return changed | gone | self._settling.keys()

    def notice(self, names: Iterable[str], listing: Listing, now: float) -> list[str]:
        """Give the new files among them that went before they had settled."""
        missed = []
        for name in names:
            stamp = listing.stamps.get(name)
            if stamp is None and listing.hides(name):
                self._settling.pop(name, None)
            elif stamp == self.sent.get(name):
                if self._settling.pop(name, None) and stamp is None:
                    missed.append(name)
            elif name not in self._settling or self._settling[name][0] != stamp:
                self._settling[name] = stamp, now + self._wait_ms
        return missed

    def take(self, names: Iterable[str], now: float) -> list[Change]:
        """Those that have settled. Until one is in `sent`, the next listing finds it again."""
        ripe = [name for name in names if self._settling.get(name, (None, math.inf))[1] <= now]
        return [Change(name, self.sent.get(name), self._settling.pop(name)[0]) for name in ripe]
