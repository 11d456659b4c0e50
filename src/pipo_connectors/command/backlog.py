"""Carry the lines that a program printed, but that were not packets yet, over a stop.

Each packet commits a count of the lines taken so far. A stop saves the lines in hand with the
count before them, so the next start knows which of them got in, even if a commit was under way.
"""

from collections.abc import Sequence

from pipo_connectors.capabilities.intake import Intake, Record
from pipo_connectors.capabilities.memory import Marks, Memory
from pipo_lang.values import Value

__all__ = ["Backlog"]


class Backlog:
    def __init__(self, intake: Intake, memory: Memory, *, source: str) -> None:
        self._intake = intake
        self._memory = memory
        self._source = source
        self._taken = 0
        self._in_hand: list[Value] = []

    async def resume(self, target: str) -> None:
        """Feed what the last stop saved."""
        kept = await self._memory.load(target)
        self._taken, self._in_hand = kept.get("taken", 0), []
        if saved := kept.get("saved"):
            self.hold(saved["lines"][self._taken - saved["after"] :])
            await self._feed({"saved": None})

    def hold(self, lines: Sequence[Value]) -> None:
        self._in_hand += lines

    async def feed(self) -> None:
        if self._in_hand:
            await self._feed(None)

    async def save(self) -> None:
        if self._in_hand:
            await self._memory.save({"saved": {"after": self._taken, "lines": self._in_hand}})

    async def _feed(self, marks: Marks | None) -> None:
        source, counted = self._source, enumerate(self._in_hand, self._taken + 1)
        records = [Record(data, source, {"taken": count}) for count, data in counted]
        await self._intake.feed(records, marks=marks)
        self._taken, self._in_hand = self._taken + len(records), []
