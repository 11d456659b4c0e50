"""Find what a proposal edits, from the two parsed documents. Comments and layout do not count."""

from collections.abc import Iterator
from typing import NamedTuple

from pipo_lang.values import UNDEFINED, Value, write_json
from pipo_lang.wording import clipped, dotted

__all__ = ["Edit", "Path", "edits_between", "is_covered", "part_of"]

Path = tuple[str, ...]

_BY_NAME = ("nodes", "inputs")


class Edit(NamedTuple):
    path: Path
    old: Value  # `UNDEFINED` where there was nothing
    new: Value  # `UNDEFINED` where it is gone

    @property
    def name(self) -> str:
        return clipped(dotted(self.path), 200)

    @property
    def part(self) -> Path:
        return part_of(self.path)

    @property
    def within(self) -> Path:
        """Empty if the whole part is added or removed."""
        return self.path[len(self.part) :]


def part_of(path: Path) -> Path:
    """The node, the named input or else the top-level key that a path belongs to."""
    return path[: 2 if path[0] in _BY_NAME else 1]


def edits_between(old: Value, new: Value, path: Path = ()) -> Iterator[Edit]:
    """Maps compare by key. A list, a scalar, and a step that comes or goes compare whole."""
    is_a_step = len(path) == 2 and path[0] in _BY_NAME
    if old is UNDEFINED or new is UNDEFINED:
        present = new if old is UNDEFINED else old
        if is_a_step or not (present and isinstance(present, dict)):
            yield Edit(path, old, new)
            return
        old, new = ({}, new) if old is UNDEFINED else (old, {})
    if not (isinstance(old, dict) and isinstance(new, dict)) or _is_reordered(old, new, path):
        if write_json(old) != write_json(new):  # `==` takes true for 1
            yield Edit(path, old, new)
        return
    for key in old | new:
        yield from edits_between(old.get(key, UNDEFINED), new.get(key, UNDEFINED), (*path, key))


def is_covered(path: Path, pattern: str) -> bool:
    """`*` stands for one key, and a pattern covers all that lies below it."""
    wanted = pattern.split(".")
    pairs = zip(wanted, path, strict=False)
    return len(wanted) <= len(path) and all(each in ("*", key) for each, key in pairs)


def _is_reordered(old: dict[str, Value], new: dict[str, Value], path: Path) -> bool:
    """Order decides which branch of a route wins, and how a connector's fields are laid out."""
    within = path[len(part_of(path)) :] if path else ()
    matters = within == ("route",) or (len(within) > 1 and within[0] == "with")
    return matters and [key for key in old if key in new] != [key for key in new if key in old]
