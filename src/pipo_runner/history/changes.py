"""Say where two payloads differ."""

from collections.abc import Iterator
from itertools import islice

from pipo_lang.values import UNDEFINED, Value, write_json

__all__ = ["changes_between"]

_MOST = 100


def changes_between(before: Value, after: Value) -> tuple[dict[str, Value], list[str]]:
    """The new value at each path that has one, and the paths that are gone. Only the first few."""
    found = dict(islice(_differences(before, after, "data"), _MOST))
    removed = [path for path, value in found.items() if value is UNDEFINED]
    return {path: value for path, value in found.items() if value is not UNDEFINED}, removed


def _differences(before: Value, after: Value, path: str) -> Iterator[tuple[str, Value]]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in after | before:
            inner = f"{path}.{key}" if key.isidentifier() else f"{path}[{write_json(key)}]"
            yield from _differences(before.get(key, UNDEFINED), after.get(key, UNDEFINED), inner)
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, (old, new) in enumerate(zip(before, after, strict=True)):
            yield from _differences(old, new, f"{path}[{index}]")
    elif before != after or isinstance(before, bool) != isinstance(after, bool):
        yield path, after
