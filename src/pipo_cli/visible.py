"""Spell out every character that leaves no mark, for someone who must see all of a text."""

import re

__all__ = ["visible"]

# Fillers and variation selectors count as printable, and JavaScript takes most of them in a name.
_BLANK = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    r"\U000e0100-\U000e01ef]"
)


def visible(text: str) -> str:
    return "".join(each if _shows(each) else ascii(each)[1:-1] for each in text)


def _shows(character: str) -> bool:
    return character == "\t" or (character.isprintable() and not _BLANK.match(character))
