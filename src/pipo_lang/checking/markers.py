"""Find the settings of a file that their connector marks, such as with `AuthorText`."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from pipo_lang.checking.blocks import Block
from pipo_lang.diagnostics import KeyPath
from pipo_lang.model.reflection import markers_of

__all__ = ["marked_settings", "marker_over"]

Marker = TypeVar("Marker")


def marked_settings(blocks: Iterable[Block], kind: type[Marker]) -> dict[KeyPath, Marker]:
    return {
        path: marker
        for block in blocks
        for path, marker in markers_of(block.path, block.settings)
        if isinstance(marker, kind)
    }


def marker_over(path: KeyPath, marked: Mapping[KeyPath, Marker]) -> Marker | None:
    """The marker on `path`, or on the nearest setting that holds it."""
    ancestry = (path[:length] for length in range(len(path), 0, -1)) if marked else ()
    return next((marked[ancestor] for ancestor in ancestry if ancestor in marked), None)
