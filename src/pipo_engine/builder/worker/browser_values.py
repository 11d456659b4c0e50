"""Undo what a browser does to JSON, so that it is not taken for an edit.

JavaScript rounds integers beyond 2^53, and moves keys that are whole numbers to the front.
"""

import re

from pipo_lang.loading import YamlError, load
from pipo_lang.values import Value

__all__ = ["as_in"]

_AT_RISK = re.compile(r"""[0-9]{16}|(^|[{,])[ \t-]*["']?[0-9]+["']? *:""", re.MULTILINE)
_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")
_EXACT = 2**53


def as_in(base: str, value: Value) -> Value:
    try:
        return _restored(load(base).value, value) if _AT_RISK.search(base) else value
    except YamlError:
        return value


def _restored(old: Value, new: Value) -> Value:
    match old, new:
        case dict(), dict():
            return {key: _restored(old.get(key), new[key]) for key in _in_order(old, new)}
        case list(), list():
            return [*map(_restored, old, new), *new[len(old) :]]
        case int(), int() | float() if _EXACT < abs(old) < 1e308 and abs(new) < 1e308:
            return old if float(old) == float(new) else new
    return new


def _in_order(old: Value, new: Value) -> list[str]:
    """Each number that was there goes back behind the key that it followed."""
    if not any(key in old for key in filter(_INDEX.fullmatch, new)):
        return list(new)
    keys = [key for key in new if not _INDEX.fullmatch(key)]
    kept = [key for key in old if key in new]
    for place, key in enumerate(kept):
        if _INDEX.fullmatch(key):
            keys.insert(keys.index(kept[place - 1]) + 1 if place else 0, key)
    return [key for key in new if _INDEX.fullmatch(key) and key not in old] + keys
