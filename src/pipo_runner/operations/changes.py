"""Find the places where one JSON value differs from another, such as before and after a step."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from pipo_lang.values import UNDEFINED, Value, write_json

__all__ = ["Change", "changes"]


class Change(NamedTuple):
    path: str
    old: Value  # `UNDEFINED` where there was nothing
    new: Value  # `UNDEFINED` where it is gone


def changes(old: Value, new: Value, path: str) -> Iterator[Change]:
    """Key order is free. List order counts, and so does null against absent, and true against 1."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            step = f".{key}" if re.fullmatch(r"[A-Za-z_$][\w$]*", key) else f"[{write_json(key)}]"
            yield from changes(old.get(key, UNDEFINED), new.get(key, UNDEFINED), path + step)
    elif isinstance(old, list) and isinstance(new, list):
        for index, (before, after) in enumerate(zip_longest(old, new, fillvalue=UNDEFINED)):
            yield from changes(before, after, f"{path}[{index}]")
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield Change(path, old, new)
