"""A file's sections, with the steps, branches and secrets in them."""

from collections.abc import Iterator
from typing import Literal

import attrs

from pipo_lang.assisting.sketch import Entry, Sketch, Span, mapping_at
from pipo_lang.assisting.steps import work_of

__all__ = ["Symbol", "symbols_of"]


@attrs.frozen(kw_only=True)
class Symbol:
    name: str
    kind: Literal["section", "step", "branch", "secret"]
    detail: str
    whole: Span
    key: Span
    children: list["Symbol"]


def symbols_of(sketch: Sketch) -> list[Symbol]:
    return list(_symbols_in(sketch.root, sketch))


def _symbols_in(parent: Entry, sketch: Sketch) -> Iterator[Symbol]:
    for entry in parent.children:
        kind: Literal["section", "step", "branch", "secret"]
        match entry.path:
            case ("input" | "output" | "dead_letter",) | ("inputs" | "nodes", _):
                kind = "step"
            case (_,):
                kind = "section"
            case ("secrets", _):
                kind = "secret"
            case ("nodes", _, "route", _):
                kind = "branch"
            case ("nodes", _, "route"):
                yield from _symbols_in(entry, sketch)
                continue
            case _:
                continue
        if entry.key and (name := str(entry.path[-1])).strip():
            yield Symbol(
                name=name,
                kind=kind,
                detail=work_of(mapping_at(sketch.definition, entry.path)) if kind == "step" else "",
                whole=Span(entry.start, max(entry.end, entry.key.outer.end)),
                key=entry.key.inner,
                children=list(_symbols_in(entry, sketch)),
            )
