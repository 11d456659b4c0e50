"""Compare what a file means with what it should mean. Text plays no part here.

A value that has been through JavaScript differs in ways that nobody meant: a float may have
become an integer, an integer beyond 2^53 is rounded, and keys that look like integers have moved
to the front. Those are undone.
"""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import attrs

from pipo_lang.diagnostics import KeyPath
from pipo_lang.editing.conventions import model_keys, rank
from pipo_lang.editing.pairing import item_origins, key_origins
from pipo_lang.errors import PipoError
from pipo_lang.loading.builder import MAX_DEPTH, MAX_VALUES
from pipo_lang.values.numbers import MAX_EXACT, to_double
from pipo_lang.wording import dotted

__all__ = ["Change", "Comparison", "Member", "require_writable", "unrounded"]

_ARRAY_INDEX = re.compile(r"0|[1-9][0-9]{0,9}")


class Change(NamedTuple):
    value: Any  # as the file is to mean it, with keys in the order in which they are written
    differs: bool
    members: "list[Member] | None" = None  # if a map stays a map, or a list a list


class Member(NamedTuple):
    name: str | int
    origin: int | None  # the index of the entry that it continues
    change: Change
    is_renamed: bool = False


def require_writable(value: Any) -> None:
    waiting: list[tuple[KeyPath, Any]] = [((), value)]
    for count, (path, each) in enumerate(waiting):
        if len(path) > MAX_DEPTH or count > MAX_VALUES:
            message = f"a file holds {MAX_VALUES:,} values at most, nested {MAX_DEPTH} deep"
            raise PipoError("bad_request", message, hint="keep bulk data out of the pipeline")
        if isinstance(each, list):
            waiting += [((*path, index), item) for index, item in enumerate(each)]
        elif isinstance(each, dict) and all(isinstance(key, str) for key in each):
            waiting += [((*path, key), member) for key, member in each.items()]
        elif not (each is None or isinstance(each, str) or _is_finite(each)):
            message = f"{dotted(path) or 'the pipeline'} is not a JSON value"
            raise PipoError("bad_request", message, hint="use text keys and finite numbers")


def unrounded(value: Any, old: Any) -> Any:
    """`value` with the long integers of `old` exact again, wherever they have moved to."""
    exact = {to_double(each): each for each in _long_integers(old)}

    def restored(each: Any) -> Any:
        if isinstance(each, dict):
            return {key: restored(member) for key, member in each.items()}
        if isinstance(each, list):
            return list(map(restored, each))
        return exact.get(to_double(each), each) if isinstance(each, int | float) else each

    return restored(value) if exact else value


@attrs.frozen(kw_only=True)
class Comparison:
    from_javascript: bool = False
    renames: Mapping[KeyPath, str] = attrs.Factory(dict)  # a key's new path, and its old name

    def change(self, old: Any, new: Any, path: KeyPath = ()) -> Change:
        if isinstance(old, dict) and isinstance(new, dict):
            members = self._of_map(old, new, path)
            value: Any = {member.name: member.change.value for member in members}
        elif isinstance(old, list) and isinstance(new, list):
            members = self._of_list(old, new, path)
            value = [member.change.value for member in members]
        else:
            return Change(old, differs=False) if self._same(old, new) else _fresh(new, path)
        differs = len(members) != len(old) or any(
            member.origin != index or member.is_renamed or member.change.differs
            for index, member in enumerate(members)
        )
        return Change(value, differs, members)

    def _same(self, old: Any, new: Any) -> bool:
        are_numbers = {type(old), type(new)} <= {int, float}
        if are_numbers and (self.from_javascript or type(old) is not type(new)):
            return to_double(old) == to_double(new)
        return type(old) is type(new) and old == new

    def _of_list(self, old: list[Any], new: list[Any], path: KeyPath) -> list[Member]:
        origins = item_origins(old, new)
        return [
            Member(now, origins[now], self.change(old[origins[now]], item, (*path, now)))
            if now in origins
            else Member(now, None, _fresh(item, (*path, now)))
            for now, item in enumerate(new)
        ]

    def _of_map(self, old: dict[str, Any], new: dict[str, Any], path: KeyPath) -> list[Member]:
        index_of = {key: index for index, key in enumerate(old)}
        if list(old) == list(new):
            keys, origins = list(new), {key: key for key in new}
        else:
            keys, origins = self._arranged(old, new, path, index_of)
        return [
            Member(key, index_of[was], self.change(old[was], new[key], (*path, key)), was != key)
            if (was := origins.get(key)) is not None
            else Member(key, None, _fresh(new[key], (*path, key)))
            for key in keys
        ]

    def _arranged(
        self, old: dict[str, Any], new: dict[str, Any], path: KeyPath, index_of: dict[str, int]
    ) -> tuple[list[str], dict[str, str]]:
        """The new keys in the order in which to write them, and the old key of each."""
        order = model_keys(path)
        is_settings = path[-1:] == ("with",) and "with" in model_keys(path[:-1])
        origins = key_origins(old, new, loosely=not order and not is_settings)
        origins |= {new_path[-1]: was for new_path, was in self._renames_in(path)}
        as_they_were = sorted(origins, key=lambda key: index_of[origins[key]])
        if order:
            added = [key for key in new if key not in origins]
            return _in_key_order(as_they_were, added, order), origins
        if is_settings:
            return _woven(as_they_were, list(new)), origins
        if self.from_javascript and list(new) == _in_javascript_order(list(new)):
            keys = _woven([key for key in new if not _is_index(key)], as_they_were)
            numbered = [key for key in new if _is_index(key) and key not in origins]
            # The value cannot say where a numbered branch goes, but none may pass a final `else`.
            final = (key for key in (*as_they_were[-1:], *keys[-1:]) if new[key] == "else")
            last = next(final, None) if path[-1:] == ("route",) else None
            if last is not None and (_is_index(last) or last == keys[-1]):
                keys.remove(last)
                numbered.append(last)
            return keys + numbered, origins
        return list(new), origins

    def _renames_in(self, path: KeyPath) -> list[tuple[Any, str]]:
        return [each for each in self.renames.items() if each[0][:-1] == path]


def _fresh(value: Any, path: KeyPath) -> Change:
    if isinstance(value, dict):
        order = model_keys(path)
        keys = sorted(value, key=lambda key: rank(key, order))
        if path[-1:] == ("route",) and any(map(_is_index, keys)):
            keys.sort(key=lambda key: value[key] == "else")
        value = {key: _fresh(value[key], (*path, key)).value for key in keys}
    elif isinstance(value, list):
        value = [_fresh(item, (*path, index)).value for index, item in enumerate(value)]
    elif isinstance(value, float) and value.is_integer() and abs(value) <= MAX_EXACT:
        value = int(value)
    return Change(value, differs=True)


def _long_integers(value: Any) -> Iterator[int]:
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _long_integers(member)
    elif isinstance(value, int) and abs(value) > MAX_EXACT:
        yield value


def _is_finite(value: Any) -> bool:
    return isinstance(value, int | float) and math.isfinite(to_double(value))


def _in_key_order(written: list[str], added: list[str], order: list[str]) -> list[str]:
    """Each added key goes before the written one that the order puts next."""
    keys, ranked = list(written), sorted(written, key=lambda key: rank(key, order))
    for key in sorted(added, key=lambda key: rank(key, order)):
        index = bisect_right(ranked, rank(key, order), key=lambda each: rank(each, order))
        keys.insert(keys.index(ranked[index]) if index < len(ranked) else len(keys), key)
    return keys


def _woven(fixed: list[str], others: list[str]) -> list[str]:
    """`fixed` in its order, with each other key behind the one that it follows in `others`."""
    behind: dict[str | None, list[str]] = {key: [key] for key in fixed}
    behind[None], previous = [], None
    for key in others:
        if key in behind:
            previous = key
        else:
            behind[previous].append(key)
    return [key for leader in (None, *fixed) for key in behind[leader]]


def _is_index(key: str) -> bool:
    return bool(_ARRAY_INDEX.fullmatch(key)) and int(key) < 2**32 - 1


def _in_javascript_order(keys: list[str]) -> list[str]:
    return sorted(keys, key=lambda key: int(key) if _is_index(key) else math.inf)
