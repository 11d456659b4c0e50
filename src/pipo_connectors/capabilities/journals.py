"""The events of the other pipelines that an input may follow. Every method blocks."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from pipo_lang.values import Value

__all__ = ["Found", "Journals", "Page", "Place"]


class Place(NamedTuple):
    """How far a journal has been read. With only a time, it is after everything up to then."""

    at: int
    row: int = 0  # with `at`, this tells whether the journal is still the same
    seq: int = 0


class Found(NamedTuple):
    event: dict[str, Value]
    place: Place  # just after it
    # 0, unless it is about a packet that an `events` input made, or one sent on from that.
    generation: int


class Page(NamedTuple):
    found: list[Found]
    place: Place
    has_more: bool = False
    notice: str | None = None  # that the journal was replaced, or events were removed unread


class Journals(Protocol):
    def names(self) -> list[str]:
        """Those that were named, with a journal or not; else every other pipeline of the home."""

    def end_of(self, pipeline: str) -> Place | None:
        """None if it has no events. Raises `PipoError` if its journal cannot be read."""

    def read(self, pipeline: str, after: Place, types: Sequence[str]) -> Page:
        """A bounded part of what follows. In a type, `*` stands for any text."""
