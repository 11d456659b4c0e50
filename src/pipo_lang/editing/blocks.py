"""Put the entries of a block map or list together again, some gone, some new, some moved.

An entry travels with the comments right above it. What lies between entries, blank lines and
comments that stand apart, stays where it is.
"""

import itertools
import re
from typing import NamedTuple

from pipo_lang.editing.tree import Entry, Node, Tree

__all__ = ["Piece", "block_span", "joined_block"]

_LEADING_BLANKS = re.compile(r"\A(?:[ \t]*\n)+")


class Piece(NamedTuple):
    text: str  # of an old entry, from its start to its end; of a new one, all of it
    origin: int | None
    is_collection: bool


def block_span(tree: Tree, node: Node) -> tuple[int, int]:
    return tree.first_line_start(node.entries[0]), tree.line_end(node.entries[-1].end)


def joined_block(tree: Tree, node: Node, pieces: list[Piece], *, spaced: bool) -> str:
    """What replaces `block_span`. `spaced` sets a new collection off, if the file does that."""
    text, entries = tree.text, node.entries
    starts = [tree.first_line_start(entry) for entry in entries]
    ends = [starts[0], *(tree.line_end(entry.end) for entry in entries[:-1])]
    gaps = [text[end:start] for end, start in zip(ends, starts, strict=True)]
    spaced = spaced and _sets_off_collections(entries, gaps)
    kept_gaps, last_gap = _closed_up(gaps, {piece.origin for piece in pieces})
    follows_dash = bool(text[starts[0] - 1 : starts[0]].strip("\n"))
    margin = " " * entries[0].column

    written: list[str] = []
    for previous, piece in zip([None, *pieces], pieces, strict=False):
        gap, lines = "", piece.text
        if piece.origin is not None:
            entry, gap = entries[piece.origin], kept_gaps.pop()
            above = text[starts[piece.origin] : entry.start]
            lines = (margin if follows_dash and piece.origin == 0 else above) + lines
        if previous is None or _absorbs_blank(entries, previous):
            gap = _LEADING_BLANKS.sub("", gap)
        elif spaced and not gap and None in (previous.origin, piece.origin):
            gap = "\n" * (previous.is_collection or piece.is_collection)
        written += [gap, lines]
    joined = "".join(written) + last_gap
    return joined.lstrip(" ") if follows_dash else joined


def _closed_up(gaps: list[str], staying: set[int | None]) -> tuple[list[str], str]:
    """The gap before each entry that stays, last first, and the comments left behind them all."""
    kept, carried = [], ""
    for index, gap in enumerate(gaps):
        if carried.strip():
            carried += _LEADING_BLANKS.sub("", gap)
        else:
            carried = gap if _LEADING_BLANKS.match(gap) else carried + gap
        if index in staying:
            kept.append(carried)
            carried = ""
    return kept[::-1], carried.rstrip() + "\n" if carried.strip() else ""


def _sets_off_collections(entries: list[Entry], gaps: list[str]) -> bool:
    pairs = zip(itertools.pairwise(entries), gaps[1:], strict=True)
    beside_collections = [gap for (a, b), gap in pairs if a.value.style or b.value.style]
    return not beside_collections or any(beside_collections)


def _absorbs_blank(entries: list[Entry], piece: Piece) -> bool:
    """Whether a blank line after `piece` would become part of a block scalar."""
    if piece.origin is None:
        return False
    entry = entries[piece.origin]
    while entry.value.style == "block" and not entry.value.tail:
        entry = entry.value.entries[-1]
    return entry.value.keeps_blank_lines and not entry.below
