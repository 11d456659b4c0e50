"""Tell which old key or item each new one continues, so that it keeps its text and comments."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from pipo_lang.values.numbers import to_double

__all__ = ["equal_items", "item_origins", "key_origins", "likeness"]

_ALIKE = 0.6
_MOST_COMPARISONS = 400


def equal_items(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Pairs of an old and a new index that hold the same, moved or not. Takes linear time."""
    head, tail = _equal_ends(old, new)
    pairs = [(i, i) for i in range(head)]
    pairs += [(len(old) + ~i, len(new) + ~i) for i in range(tail)]
    waiting: dict[Hashable, deque[int]] = defaultdict(deque)
    for was in range(head, len(old) - tail):
        waiting[old[was]].append(was)
    for now in range(head, len(new) - tail):
        if waiting[new[now]]:
            pairs.append((waiting[new[now]].popleft(), now))
    return pairs


def item_origins(old: list[Any], new: list[Any]) -> dict[int, int]:
    """For each new index, the old one: an equal item, or else the one that stood in its place."""
    origins = {now: was for was, now in equal_items(_prints(old), _prints(new))}
    for gone, come in _gaps(len(old), len(new), origins):
        if len(gone) == len(come):
            origins.update(zip(come, gone, strict=True))
        else:
            origins.update(_most_alike(gone, come, lambda was, now: likeness(old[was], new[now])))
    return origins


def key_origins(old: dict[str, Any], new: dict[str, Any], *, loosely: bool) -> dict[str, str]:
    """For each new key, the old one: itself, or one that has gone and had the same value.

    `loosely` also takes a key for renamed if a similar entry has gone from its very place.
    """
    origins = {key: key for key in new if key in old}
    gone, come = [key for key in old if key not in new], [key for key in new if key not in old]
    if not gone or not come:
        return origins
    for was, now in equal_items(_prints([old[k] for k in gone]), _prints([new[k] for k in come])):
        origins[come[now]] = gone[was]
    if not loosely:
        return origins
    old_keys, new_keys = list(old), list(new)
    index_of = {key: index for index, key in enumerate(old)}
    by_index = {now: index_of[origins[key]] for now, key in enumerate(new) if key in origins}

    def score(was: int, now: int) -> float:
        return likeness(old[old_keys[was]], new[new_keys[now]])

    for left, entered in _gaps(len(old), len(new), by_index):
        for now, was in _most_alike(left, entered, score).items():
            origins[new_keys[now]] = old_keys[was]
    return origins


def likeness(old: Any, new: Any) -> float:
    """From 0 to 1. Of two maps, a shared key counts half, and its equal value the other half."""
    if isinstance(old, dict) and isinstance(new, dict):
        shared = sum(1 + (old[key] == new[key]) for key in old.keys() & new.keys())
        return shared / (2 * len(old.keys() | new.keys()) or 1)
    was, now = str(old), str(new)
    return sum(_equal_ends(was, now)) / (max(len(was), len(now)) or 1)


def _equal_ends(old: Sequence[Hashable], new: Sequence[Hashable]) -> tuple[int, int]:
    """How many are the same at the start, and how many more at the end."""
    shorter = min(len(old), len(new))
    head = next((i for i in range(shorter) if old[i] != new[i]), shorter)
    return head, next((i for i in range(shorter - head) if old[~i] != new[~i]), shorter - head)


def _prints(values: list[Any]) -> list[Hashable]:
    return [_print(value) for value in values]


def _print(value: Any) -> Hashable:
    if isinstance(value, dict):
        return frozenset((key, _print(member)) for key, member in value.items())
    if isinstance(value, list):
        return tuple(_prints(value))
    if isinstance(value, bool):
        return repr(value)
    # Integers that JavaScript rounds to the same number can be told apart only by their order.
    return (None, to_double(value) if isinstance(value, int) else value)


def _gaps(old: int, new: int, origins: dict[int, int]) -> list[tuple[list[int], list[int]]]:
    """The unpaired old and new indexes that follow the same paired one."""
    gaps: dict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    paired, after = set(origins.values()), -1
    for was in range(old):
        if was in paired:
            after = was
        else:
            gaps[after][0].append(was)
    after = -1
    for now in range(new):
        if now in origins:
            after = origins[now]
        else:
            gaps[after][1].append(now)
    return list(gaps.values())


def _most_alike(
    gone: list[int], come: list[int], score: Callable[[int, int], float]
) -> dict[int, int]:
    origins: dict[int, int] = {}
    if len(gone) * len(come) <= _MOST_COMPARISONS:
        for unlike, was, now in sorted((-score(a, b), a, b) for a in gone for b in come):
            if -unlike >= _ALIKE and now not in origins and was not in origins.values():
                origins[now] = was
    return origins
