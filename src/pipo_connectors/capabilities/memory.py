"""What one step keeps in the journal from run to run, such as how far an input has got."""

from collections.abc import Mapping
from typing import Protocol

from pipo_lang.values import Value

__all__ = ["Marks", "Memory"]

Marks = Mapping[str, Value]  # keys to set; None removes one


class Memory(Protocol):
    async def load(self, target: str) -> dict[str, Value]:
        """What was kept about this file, URL or bot. Later marks are about the same target."""

    async def save(self, marks: Marks) -> None:
        """Returns once they are synced, however long the journal takes."""
