"""The keys that an input has seen, each with a fingerprint of its content.

A key's mark is `[fingerprint]` while it keeps appearing, and `[fingerprint, round, rank]` once it
has gone. So a round in which nothing came, went or changed writes none of them. Marks outlive
retention, so they are named by a hash, and `rank` stands in for the order of the keys.
"""

import hashlib
import heapq
from collections.abc import Awaitable, Callable, Sequence

from pipo_connectors.capabilities.intake import Intake, Record
from pipo_connectors.capabilities.memory import Marks, Memory
from pipo_connectors.fetching.rounds import NoRoom
from pipo_lang.errors import PipoError
from pipo_lang.values import Value, write_json

__all__ = ["Seen", "fingerprint_of", "marks_for"]

_PREFIX = "seen "
_SORTED_CHARACTERS = 200


def fingerprint_of(value: Value) -> str:
    return hashlib.sha256(write_json(value).encode()).hexdigest()[:24]


def marks_for(key: str, fingerprint: str) -> Marks:
    return {_name_of(key): [fingerprint]}


class Seen:
    def __init__(self, target: str, *, remember: int, intake: Intake, memory: Memory) -> None:
        self._target = target
        self._remember = remember
        self._intake = intake
        self._memory = memory
        self._marks: dict[str, Value] = {}
        self._met: set[str] = set()
        self._keys: dict[str, str] = {}  # by name: those met in this run that have not gone yet
        self._round = 0

    async def load(self) -> Marks:
        """Give all that is kept about the target but the keys."""
        kept = await self._memory.load(self._target)
        self._marks = {name: kept.pop(name) for name in list(kept) if name.startswith(_PREFIX)}
        self._round = max((mark[1] for mark in self._marks.values() if mark[1:]), default=0)
        return kept

    async def during(self, round: Callable[[], Awaitable[bool]]) -> Marks:
        """Run a round, which says if it read all there is. Give the marks that close it."""
        self._met = set()
        try:
            is_whole = await round()
        except (PipoError, NoRoom):
            if changes := self._age(is_whole=False):
                await self._memory.save(changes)
            raise
        return self._age(is_whole=is_whole)

    def was_met(self, key: str) -> bool:
        """In this round."""
        return _name_of(key) in self._met

    def meet(self, key: str) -> str | None:
        """Note that the key is still there, and give its fingerprint if it is known."""
        self._met.add(name := _name_of(key))
        self._keys[name] = key[:_SORTED_CHARACTERS]
        return self._marks[name][0] if name in self._marks else None

    async def hand_over(self, records: Sequence[Record], marks: Marks) -> None:
        """Raises `NoRoom`, unless the records leave no marks and would be sent again."""
        if not (records or marks):
            return
        waits = not any(record.marks for record in records)
        if not await self._intake.feed(records, marks=marks, waits=waits):
            await self.load()  # only the journal knows how far it came
            raise NoRoom
        for each in (*(record.marks or {} for record in records), marks):
            self._marks |= {name: mark for name, mark in each.items() if name.startswith(_PREFIX)}

    def _age(self, *, is_whole: bool) -> Marks:
        """A key that this round met is never forgotten."""
        met = self._met
        # Part of a round says little about what has gone, so it only keeps memory bounded.
        if not (is_whole or (met and len(self._marks) > 2 * self._remember)):
            return {}
        self._round += 1
        changes: dict[str, Value] = {}
        turned = [name for name, mark in self._marks.items() if (name in met) == (len(mark) > 1)]
        for rank, name in enumerate(sorted(turned, key=lambda name: self._keys.get(name, name))):
            changes[name] = self._marks[name][:1] + ([] if name in met else [self._round, rank])
        self._keys = {name: self._keys[name] for name in met}
        self._marks |= changes
        if (excess := len(self._marks) - self._remember) > 0:
            gone = ((mark[1:], name) for name, mark in self._marks.items() if mark[1:])
            for _, name in heapq.nsmallest(excess, gone):
                del self._marks[name]
                changes[name] = None
        return changes


def _name_of(key: str) -> str:
    return _PREFIX + fingerprint_of(key)
