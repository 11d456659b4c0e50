"""The texts by which a message could give a redacted value away."""

import re
from collections.abc import Iterator

from pipo_lang.values import Value, write_json
from pipo_lang.wording import clipped
from pipo_runner.secrets.masking import forms_of

__all__ = ["SHORTEST", "pieces_of", "spellings_of"]

SHORTEST = 4  # anything shorter turns up by chance
_PIECE = 200
_FIELD_NAME = re.compile(r"[A-Za-z_-]*")


def pieces_of(value: Value) -> Iterator[str]:
    """Its texts and numbers, each cut to a length that is cheap to look for."""
    for text in _texts_in(value):
        for start in range(0, len(text) - _PIECE, _PIECE):
            yield text[start : start + _PIECE]
        if len(text) >= SHORTEST:
            yield text[-_PIECE:]


def spellings_of(piece: str) -> set[str]:
    """Those of a secret, and those in which Pipo quotes names and Python quotes text."""
    in_quotes = repr(f"'\"{piece}")[4:-1]
    return {*forms_of(piece), clipped(piece, 10 * _PIECE), in_quotes}


def _texts_in(value: Value) -> Iterator[str]:
    if isinstance(value, str):
        yield value
        # Logs and the last words of a program are trimmed, and shown line by line.
        yield from {line.strip() for line in value.splitlines()} - {value}
    elif isinstance(value, dict | list):
        members = list(value.values()) if isinstance(value, dict) else value
        for member in members:
            yield from _texts_in(member)
        if isinstance(value, dict):
            yield from (key for key in value if not _FIELD_NAME.fullmatch(key))
        if any(map(_is_short, members)):
            yield write_json(value)
    elif type(value) in (int, float):
        yield write_json(value)


def _is_short(value: Value) -> bool:
    if isinstance(value, str):
        return len(value) < SHORTEST
    return type(value) in (int, float) and len(write_json(value)) < SHORTEST
