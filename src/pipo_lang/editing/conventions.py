"""How a formatted file is arranged: the order of its keys, and where blank lines go."""

import heapq
from graphlib import TopologicalSorter
from typing import Any

from pipo_lang.diagnostics import KeyPath
from pipo_lang.editing.tree import Entry
from pipo_lang.model.pipeline import Input, Node, Output, Pipeline
from pipo_lang.model.reflection import fields_of, model_at

__all__ = ["in_key_order", "is_spaced", "model_keys", "ordered", "rank"]


def key_order(path: KeyPath) -> list[str]:
    """The keys of the map at `path` in the model's order; none where order is the author's."""
    model: type
    match path:
        case ():
            model = Pipeline
        case ("input",) | ("inputs", _):
            model = Input
        case ("nodes", _):
            model = Node
        case ("output",):
            model = Output
        case _:
            return []
    return [field.key for field in fields_of(model)]


def model_keys(path: KeyPath) -> list[str]:
    """The keys that the language gives the map at `path`, at any depth, in their order."""
    model = model_at(Pipeline, path)
    return [field.key for field in fields_of(model)] if model else []


def rank(name: str | int, order: list[str]) -> int:
    return order.index(name) if isinstance(name, str) and name in order else len(order)


def is_spaced(path: KeyPath) -> bool:
    """Whether, in the map at `path`, blank lines set off each entry that holds a collection."""
    return path in ((), ("inputs",), ("nodes",))


def ordered(entries: list[Entry], path: KeyPath) -> list[Entry]:
    """`entries` in key order, except that each waits for the anchors that it depends on."""
    order = key_order(path)
    if not order:
        return entries
    sorter = _anchor_dependencies(entries)
    sorter.prepare()
    ready: list[tuple[int, int]] = []
    placed = []
    while sorter.is_active():
        for index in sorter.get_ready():
            heapq.heappush(ready, (rank(entries[index].name, order), index))
        _, index = heapq.heappop(ready)
        placed.append(entries[index])
        sorter.done(index)
    return placed


def _anchor_dependencies(entries: list[Entry]) -> TopologicalSorter[int]:
    """An alias means the latest anchor of its name, so neither may pass the other."""
    sorter: TopologicalSorter[int] = TopologicalSorter()
    defined_by: dict[str, int] = {}
    mentioned_by: dict[str, list[int]] = {}  # since its latest definition
    for index, entry in enumerate(entries):
        sorter.add(index)
        for anchor in entry.uses - entry.defines:
            if anchor in defined_by:
                sorter.add(index, defined_by[anchor])
            mentioned_by.setdefault(anchor, []).append(index)
        for anchor in entry.defines:
            sorter.add(index, *mentioned_by.get(anchor, ()))
            defined_by[anchor], mentioned_by[anchor] = index, [index]
    return sorter


def in_key_order(value: Any, path: KeyPath = ()) -> Any:
    """`value` with the maps whose order means nothing sorted, and every other as it is."""
    if not isinstance(value, dict):
        return value
    order = key_order(path)
    keys = sorted(value, key=lambda key: (rank(key, order), key)) if order else value
    return {key: in_key_order(value[key], (*path, key)) for key in keys}
