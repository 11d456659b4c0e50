"""Carry the lines that a program printed, but that were not packets yet, over a stop.

Each packet commits a count of the lines taken so far. A stop saves the lines in hand with the
count before them, so the next start knows which of them got in, even if a commit was under way.
Each line has a mark of its own, so one that cannot be restored does not cost the others.
"""

from collections.abc import Sequence

from pipo_connectors.capabilities.intake import Intake, Record
from pipo_connectors.capabilities.memory import Memory
from pipo_connectors.capabilities.trail import Trail
from pipo_lang.errors import PipoError
from pipo_lang.values import Value

__all__ = ["Backlog"]

_TARGET = "lines"  # whatever the settings are by now, what was printed is still owed


class Backlog:
    def __init__(self, intake: Intake, memory: Memory, trail: Trail, *, source: str) -> None:
        self._intake = intake
        self._memory = memory
        self._trail = trail
        self._source = source
        self._taken = 0
        self._in_hand: list[Value] = []

    async def resume(self) -> None:
        """Feed what the last stop saved. It stays saved until all of it is in."""
        kept = await self._memory.load(_TARGET)
        self._taken, self._in_hand = kept.get("taken", 0), []
        if not (saved := kept.get("saved")):
            return
        first, last = saved
        source, owed = kept.get("source", self._source), range(self._taken + 1, last + 1)
        records = [Record(kept[str(n)][0], source, {"taken": n}) for n in owed if str(n) in kept]
        if lost := len(owed) - len(records):
            message = f"saved lines that hold an earlier value of a secret are left out: {lost:,}"
            hint = "let a pipeline catch up before you change its secrets"
            self._trail.failed(PipoError("secret.changed", message, hint=hint))
        spent = dict.fromkeys(["saved", "source", *map(str, range(first, last + 1))])
        await self._intake.feed(records, marks={**spent, "taken": last})
        self._taken = last

    def hold(self, lines: Sequence[Value]) -> None:
        self._in_hand += lines

    async def feed(self) -> None:
        if self._in_hand:
            source, counted = self._source, enumerate(self._in_hand, self._taken + 1)
            records = [Record(data, source, {"taken": count}) for count, data in counted]
            await self._intake.feed(records)
            self._taken, self._in_hand = self._taken + len(records), []

    async def save(self) -> None:
        if self._in_hand:
            first, last = self._taken + 1, self._taken + len(self._in_hand)
            # In a list, since a line may be null.
            lines = {str(n): [data] for n, data in enumerate(self._in_hand, first)}
            await self._memory.save({**lines, "saved": [first, last], "source": self._source})
