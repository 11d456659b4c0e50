"""Count how often each of very many numbers has come up, without holding them in memory."""

from collections.abc import Sequence
from typing import Protocol

__all__ = ["Tally"]


class Tally(Protocol):
    def count(self, keys: Sequence[int]) -> list[int]:
        """For each 64-bit key, how often it has come up, this time included. Blocks."""

    def close(self) -> None: ...
