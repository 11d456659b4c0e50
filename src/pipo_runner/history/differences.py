"""The unified diff of two pipeline texts."""

from collections.abc import Sequence
from typing import TypedDict

__all__ = ["line_counts", "unified"]


class Counts(TypedDict):
    added: int
    removed: int


def unified(old: str, new: str, old_label: str, new_label: str) -> list[str]:
    """Mask the texts first, and whole, since a secret may span lines."""
    import difflib

    return list(difflib.unified_diff(_lines(old), _lines(new), old_label, new_label))


def line_counts(diff: Sequence[str]) -> Counts:
    marks = [line[0] for line in diff[2:]]
    return {"added": marks.count("+"), "removed": marks.count("-")}


def _lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.replace("\r\n", "\n").removesuffix("\n").split("\n")]
