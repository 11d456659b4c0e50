"""Tell those who follow a packet how it ended."""

from collections.abc import Iterable, Sequence

import trio

from pipo_connectors.capabilities.intake import Receipt
from pipo_runner.flow.units import Unit

__all__ = ["Followers"]


class Followers:
    def __init__(self) -> None:
        # By unit id, then by the identity of each receipt.
        self._waiting: dict[str, dict[int, tuple[Receipt, trio.Event]]] = {}

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def follow(self, receipt: Receipt) -> None:
        self._waiting.setdefault(receipt.packet_id, {})[id(receipt)] = receipt, trio.Event()

    async def settled(self, receipts: Sequence[Receipt], within: float) -> None:
        try:
            with trio.move_on_after(within):
                for receipt in receipts:
                    if waiting := self._waiting.get(receipt.packet_id, {}).get(id(receipt)):
                        await waiting[1].wait()
        finally:
            self.forget(receipts)

    def forget(self, receipts: Sequence[Receipt]) -> None:
        for receipt in receipts:
            others = self._waiting.get(receipt.packet_id, {})
            if others.pop(id(receipt), None) and not others:
                del self._waiting[receipt.packet_id]

    def note_data(self, units: Iterable[Unit]) -> None:
        """A packet that has fanned out is read back without its data, and settles so."""
        for unit in units:
            if unit.id in self._waiting and (unit.data is not None or unit.size):
                for receipt, _ in self._waiting[unit.id].values():
                    receipt.data = unit.data

    def tell(self, units: Iterable[tuple[str, Unit]]) -> None:
        for id, unit in units:
            for receipt, settled in self._waiting.pop(id, {}).values():
                receipt.state = unit.state
                receipt.error = (unit.error or {}).get("message")
                settled.set()

    def dismiss(self) -> None:
        """Nothing more will settle in this run."""
        while self._waiting:
            for _, settled in self._waiting.popitem()[1].values():
                settled.set()
