"""Recognise a record that is already a packet. A key is claimed in that packet's commit."""

from collections.abc import Sequence

from pipo_connectors.capabilities.intake import Receipt
from pipo_lang.values import Value, read_stored_json
from pipo_runner.flow.lifecycle import SETTLED
from pipo_runner.flow.units import Unit
from pipo_runner.journal.statements import Statement, claim_keys
from pipo_runner.journal.store import Journal
from pipo_runner.live.commits import Ticket

__all__ = ["Repeats", "Screening", "rejection"]


def rejection(id: str, error: Value) -> Receipt:
    return Receipt(id, "rejected", error.get("message"), error.get("rule"))


class Repeats:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._uncommitted: dict[str, tuple[Unit, Ticket]] = {}  # by key

    def screen(self, keys: Sequence[str], version: int, now: int) -> "Screening":
        if any(ticket.done.is_set() for _, ticket in self._uncommitted.values()):
            self._uncommitted = {
                key: each for key, each in self._uncommitted.items() if not each[1].done.is_set()
            }
        stored = self._journal.packets_with_keys(keys, version, now)
        return Screening(self._uncommitted, stored, now)


class Screening:
    """Of one offer."""

    def __init__(
        self, uncommitted: dict[str, tuple[Unit, Ticket]], stored: dict[str, Value], now: int
    ) -> None:
        self._uncommitted = uncommitted
        self._stored = stored
        self._now = now
        self._claims: dict[str, tuple[Unit, int | None]] = {}
        self.awaited: list[Ticket] = []  # a repeat is safe only once its first is
        self.removed: set[str] = set()  # firsts that were purged or expired, and so never settle

    def first_of(self, key: str, *, follow: bool) -> Receipt | None:
        if stored := self._stored.get(key):
            id, state, error = stored[0], stored[1], read_stored_json(stored[2] or "{}")
        elif claimed := self._claims.get(key) or self._uncommitted.get(key):
            id, state, error = claimed[0].id, claimed[0].state, claimed[0].error or {}
            if isinstance(claimed[1], Ticket):
                self.awaited.append(claimed[1])
        else:
            return None
        receipt = rejection(id, error) if state == "rejected" else Receipt(id)
        if follow and state in (*SETTLED, "escalated"):
            receipt.state, receipt.error = state, error.get("message")
        receipt.is_duplicate = True
        if state is None:
            self.removed.add(id)
        return receipt

    def claim(self, key: str, unit: Unit, *, for_ms: int | None) -> None:
        """Without `for_ms`, it lasts as long as the packet is kept."""
        self._claims[key] = unit, None if for_ms is None else self._now + for_ms

    def statements(self, ticket: Ticket) -> list[Statement]:
        self._uncommitted |= {key: (unit, ticket) for key, (unit, _) in self._claims.items()}
        claims = [(key, unit.id, until) for key, (unit, until) in self._claims.items()]
        return claim_keys(claims, self._now) if claims else []
