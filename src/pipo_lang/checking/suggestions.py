"""Hints for a name that is not known: the nearest spelling, or else the choices."""

import re
from collections.abc import Collection

from pipo_lang.wording import listed, quoted

__all__ = ["nearest", "suggest", "suggested_in"]

_MOST_EDITS = 2
_MOST_CHARACTERS = 4000  # in all choices; beyond, a file full of mistakes takes quadratic time
_LONGEST_NAME = 100


def suggest(name: str, choices: Collection[str], *, otherwise: str = "remove it") -> str:
    """A hint for `name`. `otherwise` is the hint when there is nothing to choose from."""
    if (close := nearest(name, choices)) is not None:
        return f"did you mean {quoted(close)}?"
    return f"use {listed(choices)}" if choices else otherwise


def suggested_in(hint: str) -> list[str]:
    """The names that a hint from `suggest` offers. A list that was cut short offers none."""
    if close := re.fullmatch(r"did you mean '([^…]*)'\?", hint):
        return [close[1]]
    if choices := re.fullmatch(r"use ([^\s…]+(?:(?:,| or) [^\s…]+)*)", hint):
        return re.split(", | or ", choices[1])
    return []


def nearest(name: str, choices: Collection[str]) -> str | None:
    """The first choice with the fewest edits from `name`, ignoring case, if it is close."""
    if len(name) > _LONGEST_NAME or sum(map(len, choices)) > _MOST_CHARACTERS:
        return None
    for edits in range(_MOST_EDITS + 1):
        for choice in choices:
            if _within(name.lower(), choice.lower(), edits):
                return choice
    return None


def _within(a: str, b: str, edits: int) -> bool:
    if a == b:
        return True
    if edits == 0 or abs(len(a) - len(b)) > edits:
        return False
    same = 0
    while a[same : same + 1] == b[same : same + 1]:
        same += 1
    a, b = a[same:], b[same:]
    return any(_within(x, y, edits - 1) for x, y in ((a[1:], b[1:]), (a[1:], b), (a, b[1:])))
