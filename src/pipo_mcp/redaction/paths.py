"""Follow the paths of `agent.redact` through packet data.

Where a path can be read in two ways, it means both.
"""

import re
from collections.abc import Iterable, Iterator

import attrs

from pipo_lang.values import Value

__all__ = ["PAYLOAD_KEYS", "Paths"]

PAYLOAD_KEYS = ("data", "result")

_SEGMENT = re.compile(r"""\["((?:[^"\\]|\\.)*)"\]|\['([^']*)'\]|([^.\[\]]+)""")

Path = tuple[str, ...]


@attrs.frozen
class Paths:
    """What is left of each path at one place in a payload."""

    _whole: frozenset[Path]
    _left: frozenset[Path]
    _by_key: dict[str, "Paths"] = attrs.field(factory=dict, eq=False)  # packets share their keys

    @classmethod
    def parse(cls, written: Iterable[str]) -> "Paths":
        paths = [tuple(map("".join, _SEGMENT.findall(each))) for each in written]
        whole = frozenset(path[1:] if path[:1] == ("data",) else path for path in paths)
        return cls(whole, whole)

    @property
    def end_here(self) -> bool:
        return () in self._left

    def at_key(self, key: str) -> "Paths":
        if key not in self._by_key:
            self._by_key[key] = self._follow(key)
        return self._by_key[key]

    def _follow(self, key: str) -> "Paths":
        dotted = tuple(key.split("."))  # as a column of a table may be named
        left = {path[1:] for path in self._left if path[:1] in (("*",), (key,))}
        left.update(path[len(dotted) :] for path in self._left if path[: len(dotted)] == dotted)
        return Paths(self._whole, frozenset(left | self._whole if key in PAYLOAD_KEYS else left))

    def at_index(self, index: int) -> "Paths":
        left = {path[1:] for path in self._left if path[:1] in (("*",), (str(index),))}
        return Paths(self._whole, self._left | left) if left else self

    def values_in(self, payload: Value) -> Iterator[Value]:
        if self.end_here:
            yield payload
        elif isinstance(payload, dict):
            for key, item in payload.items():
                yield from self.at_key(key).values_in(item)
        elif isinstance(payload, list):
            for index, item in enumerate(payload):
                yield from self.at_index(index).values_in(item)

    def shown_part(self, place: str) -> str:
        """Cut a place such as `data.address.city` where a path ends: the keys below are hidden."""
        paths = self
        for found in list(_SEGMENT.finditer(place))[1:]:
            if paths.end_here:
                return place[: found.start()].rstrip(".[")
            name = "".join(found.groups(""))
            is_index = bool(found[3]) and place[found.start() - 1] == "[" and name.isdecimal()
            paths = paths.at_index(int(name)) if is_index else paths.at_key(name)
        return place
