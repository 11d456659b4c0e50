"""Turn a changed text into small edits, so that an editor keeps its cursor, folds and marks."""

import difflib
import re
from collections.abc import Iterator
from itertools import accumulate

from pipo_lang.assisting.sketch import Span

__all__ = ["edits_between"]

_LINE = re.compile(r".*\n|.+")
_MOST_COMPARED_LINES = 5_000  # the comparison can take quadratic time


def edits_between(old: str, new: str) -> Iterator[tuple[Span, str]]:
    """In order, without overlap, and all in terms of `old`."""
    before, after = _LINE.findall(old), _LINE.findall(new)
    starts = [0, *accumulate(map(len, before))]
    hunks = [(0, len(before), 0, len(after))]
    if len(before) + len(after) <= _MOST_COMPARED_LINES:
        opcodes = difflib.SequenceMatcher(None, before, after).get_opcodes()
        hunks = [opcode[1:] for opcode in opcodes if opcode[0] != "equal"]
    for first, last, new_first, new_last in hunks:
        was, now = before[first:last], after[new_first:new_last]
        if len(was) != len(now):
            was, now = ["".join(was)], ["".join(now)]
        for index, (one, other) in enumerate(zip(was, now, strict=True), first):
            if one != other:
                yield _trimmed(starts[index], one, other)


def _trimmed(start: int, old: str, new: str) -> tuple[Span, str]:
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    return Span(start + head, start + len(old) - tail), new[head : len(new) - tail]


def _shared(one: str, other: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
