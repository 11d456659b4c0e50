"""Name a batch's object, and remember which packets went into the recent ones.

A batch whose answer was lost, to a crash or a timeout, may come back in other groups. The name
follows from the packets and their data, so another group never replaces the object. The note,
which is synced before the upload, keeps those packets from being stored a second time.
"""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.memory import Memory
from pipo_connectors.outputs import Write
from pipo_lang.values import Value, write_json

__all__ = ["Batches", "fingerprint", "name_of"]

_MOST_PACKETS = 20_000


def fingerprint(write: Write, extension: str) -> str:
    return _digest(write_json([write.key, write.target, extension, write.record]))


def name_of(first: Write, fingerprints: Sequence[str]) -> str:
    """It begins with a packet's id, so that a listing is in order of time."""
    return f"{first.key}-{_digest(''.join(fingerprints))}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:20]


class _Note(NamedTuple):
    number: int
    fingerprints: Sequence[str]


class Batches:
    def __init__(self, bucket_url: str, memory: Memory, clock: Clock) -> None:
        self._bucket_url = bucket_url
        self._memory = memory
        self._loading = clock.lock()
        self._is_loaded = False
        self._notes: dict[str, _Note] = {}  # by object key, oldest first
        self._keys: dict[str, str] = {}  # by fingerprint
        self._packets = self._number = 0

    async def earlier_keys(self, fingerprints: Sequence[str]) -> list[str | None]:
        """For each packet, the object that it was last meant for."""
        async with self._loading:
            if not self._is_loaded:
                kept = await self._memory.load(self._bucket_url)
                for key, note in sorted(kept.items(), key=lambda each: each[1][0]):
                    self._add(key, _Note(*note))
                self._is_loaded = True
        return [self._keys.get(each) for each in fingerprints]

    async def note(self, key: str, fingerprints: Sequence[str]) -> None:
        self._remove(key)
        self._add(key, note := _Note(self._number + 1, fingerprints))
        marks: dict[str, Value] = {key: list(note)}
        while self._packets > _MOST_PACKETS:
            self._remove(oldest := next(iter(self._notes)))
            marks[oldest] = None
        await self._memory.save(marks)

    def _add(self, key: str, note: _Note) -> None:
        self._notes[key], self._number = note, note.number
        self._keys |= dict.fromkeys(note.fingerprints, key)
        self._packets += len(note.fingerprints)

    def _remove(self, key: str) -> None:
        if note := self._notes.pop(key, None):
            self._packets -= len(note.fingerprints)
            for each in note.fingerprints:
                if self._keys.get(each) == key:
                    del self._keys[each]
