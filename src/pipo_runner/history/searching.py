"""Find text in packets, newest first, for as long as a time budget lasts.

SQLite sifts the stored text without the GIL, and lets through whatever may match. Only what is
still there after masking counts, so a search tells no more than a trace would.
"""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from pipo_lang.values import as_text, write_json
from pipo_runner.history.reading import OutOfTime, Reader
from pipo_runner.history.showing import Screen
from pipo_runner.journal.hiding import parsed

__all__ = ["Search", "id_beginning"]

_BUDGET_S = 0.3
_FIRST_STRIDE, _LONGEST_STRIDE = 4, 16_384  # packets that one query looks at
_MOST_CANDIDATES = 64
_INLINE = 2048  # characters of a payload that come with its candidate
_BEFORE, _AFTER = 40, 100  # characters shown around a match
_TELLING = ("message", "code", "type", "status", "rule", "where")  # of an error

_LIKE_AN_ID = re.compile(r"[0-9A-Z]{6,26}")
# These are stored in another form than they are shown in.
_RESPELLED = re.compile(r'["\\*\x00-\x1f\x7f]')


def id_beginning(text: str, reader: Reader) -> str | None:
    """The text in capitals, if it is long enough to mean an id, and some packet's begins so."""
    id = text.strip().partition(":")[0].upper()
    return id if _LIKE_AN_ID.fullmatch(id) and reader.ask("has_id", id=id)[0] else None


class Search:
    def __init__(self, text: str, reader: Reader, screen: Screen) -> None:
        self._reader, self._screen = reader, screen
        self._id = text.upper()
        spellings = dict.fromkeys([text, write_json(text)[1:-1]])
        self._wanted = re.compile("|".join(map(re.escape, spellings)), re.IGNORECASE)
        self._sieve = {
            **_patterns_for(max(_RESPELLED.split(text), key=len)),
            "id": self._id,
            "in_data": not screen.withheld,
            "inline": _INLINE,
            "candidates": _MOST_CANDIDATES,
        }

    def page(self, bounds: Mapping[str, object], after: str | None, limit: int) -> dict[str, Any]:
        deadline = time.monotonic() + _BUDGET_S
        (total,) = self._reader.ask("listed", **bounds)
        packets: list[dict[str, Any]] = []
        walk = self._walk(bounds, after)
        # The first step is never cut short, so that every page gets further than the last.
        id, received_at, found = next(walk)
        packets += found
        with suppress(OutOfTime), self._reader.limited_to(deadline - time.monotonic()):
            while id and len(packets) < limit and time.monotonic() < deadline:
                id, received_at, found = next(walk)
                packets += found
        return {"packets": packets, "total": total, "next": id, "searched_back_to": received_at}

    def _walk(
        self, bounds: Mapping[str, object], after: str | None
    ) -> Iterator[tuple[str | None, int | None, list[dict[str, Any]]]]:
        """The id and the time that it has got to, and what matched there. At the end, no id."""
        stride = _FIRST_STRIDE
        while True:
            candidates, seen, last = self._reader.ask(
                "sift", after=after, most=stride, **bounds, **self._sieve
            )
            for summary, errors, payloads in sorted(candidates, key=lambda it: -it[0]["number"]):
                after, packet = summary["packet_id"], self._screen.summary(summary)
                match = self._match_in(errors, payloads)
                found = [packet | {"match": match}] if match else []
                if not found and after.startswith(self._id):
                    found = [packet]
                is_the_last = seen < stride and after == last[0]
                yield (None, None, found) if is_the_last else (after, packet["received_at"], found)
            if len(candidates) < _MOST_CANDIDATES:
                if seen < stride:
                    break
                after, stride = last[0], min(stride * 8, _LONGEST_STRIDE)
                yield after, last[1], []
        yield None, None, []

    def _match_in(self, errors: list[str], payloads: list[str | int]) -> str | None:
        for text in self._texts_of(errors, payloads):
            if found := self._wanted.search(text):
                start, end = max(found.start() - _BEFORE, 0), found.end() + _AFTER
                return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
        return None

    def _texts_of(self, errors: list[str], payloads: list[str | int]) -> Iterator[str]:
        """As they would be shown. A large payload is only a `seq` until it is needed."""
        for each in payloads:
            stored = each if isinstance(each, str) else self._reader.ask("payload", seq=each)[0]
            for _, data in parsed(stored) or ():
                yield write_json(self._screen.payload(data))
        for stored in errors:
            error = self._screen.record(parsed(stored))
            yield from (as_text(error[key]) for key in _TELLING if key in error)


def _patterns_for(text: str) -> dict[str, str | None]:
    """LIKE is the quicker, but knows the cases of ASCII letters only."""
    if all(each.isascii() or each.lower() == each.upper() for each in text):
        return {"like": "%" + re.sub(r"[%_\\]", r"\\\g<0>", text) + "%", "glob": None}
    return {"like": None, "glob": "*" + "".join(map(_in_any_case, text)) + "*"}


def _in_any_case(character: str) -> str:
    cases = {character, character.lower(), character.upper(), character.upper().lower()}
    if "Σ" in cases:
        cases.add("ς")
    if len(cases) == 1 and character not in "[?":
        return character
    return "[" + "".join(sorted(each for each in cases if len(each) == 1)) + "]"
