"""Find where a text quotes any of many values, whole or cut short, in any letter case.

A pattern, as secrets have, takes far longer to compile than one answer may take.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from os.path import commonprefix

from pipo_mcp.redaction.spellings import SHORTEST, spellings_of

__all__ = ["REDACTED", "Quotations"]

REDACTED = "[redacted]"

# This much of either end of a value is no chance, even with nothing to show that it was cut.
_TELLING = 16
_CUT_AFTER = re.compile(r"""['"]?(…|\.\.\.)""")
_CUT_BEFORE = re.compile(r"""['"]?(…|\.\.\.| :)""")  # read backwards


class Quotations:
    def __init__(self, pieces: Iterable[str]) -> None:
        forms = {_folded(form) for piece in pieces for form in spellings_of(piece)}
        self._forwards = _Beginnings(forms, _CUT_AFTER)
        self._backwards = _Beginnings({form[::-1] for form in forms}, _CUT_BEFORE)
        self._masked: dict[str, str] = {}

    def mask(self, text: str) -> str:
        if text not in self._masked:
            self._masked[text] = _without(text, self._spans_in(_folded(text)))
        return self._masked[text]

    def _spans_in(self, text: str) -> list[tuple[int, int]]:
        backwards = self._backwards.spans_in(text[::-1])
        ends = [(len(text) - end, len(text) - start) for start, end in backwards]
        return sorted([*self._forwards.spans_in(text), *ends])


class _Beginnings:
    def __init__(self, forms: set[str], cut: re.Pattern[str]) -> None:
        self._forms = forms
        self._cut = cut
        self._sorted = sorted(forms)
        self._heads = {form[:SHORTEST] for form in forms}
        self._longest = max(map(len, forms), default=0)

    def spans_in(self, text: str) -> Iterator[tuple[int, int]]:
        heads, resume_at = self._heads, 0
        for start in range(len(text) - SHORTEST + 1 if heads else 0):
            if start >= resume_at and text[start : start + SHORTEST] in heads:
                end = start + self._length_at(text, start)
                if end > start:
                    yield start, end
                    # A value that overlaps from further back is found from its other end.
                    resume_at = end - _TELLING

    def _length_at(self, text: str, start: int) -> int:
        ahead = text[start : start + self._longest]
        place = bisect_left(self._sorted, ahead)
        neighbours = self._sorted[max(place - 1, 0) : place + 1]
        shared = max(len(commonprefix([ahead, form])) for form in neighbours)  # noqa: RUF071
        if shared >= _TELLING:
            return shared
        for length in range(shared, SHORTEST - 1, -1):
            if ahead[:length] in self._forms or self._cut.match(text, start + length):
                return length
        return 0


def _folded(text: str) -> str:
    """Lower case, with every character where it was."""
    return text.replace("İ", "i").lower().replace("ς", "\N{GREEK SMALL LETTER SIGMA}")


def _without(text: str, spans: list[tuple[int, int]]) -> str:
    parts: list[str] = []
    done = 0
    for start, end in spans:
        if start > done or not parts:
            parts += text[done:start], REDACTED
        done = max(done, end)
    return "".join([*parts, text[done:]])
