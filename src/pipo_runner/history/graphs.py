"""A pipeline as a graph to draw: its steps, their edges, and how packets have fared at each."""

from collections.abc import Callable, Mapping
from typing import Any

from pipo_lang.model.pipeline import Node, Pipeline
from pipo_lang.model.structure import structure
from pipo_lang.values import Value

__all__ = ["Passes", "graph_from"]

Passes = Mapping[str, Mapping[str, int]]  # by how they ended, then by step

_ENDS = ("ok", "failed", "filtered")
_KINDS = ("tap", "transform", "filter", "route", "agent")


def graph_from(
    definition: Value, text: str, *, version: int | None, passes: Passes, mask: Callable[[str], str]
) -> dict[str, Any]:
    pipeline = structure(definition, Pipeline)

    def step(id: str, kind: str, uses: str | None, label: str | None, sources: Value) -> Value:
        counts = {end: passes.get(end, {}).get(id, 0) for end in _ENDS}
        edges = dict.fromkeys([sources] if isinstance(sources, str) else sources)
        return {
            "id": id,
            "kind": kind,
            "uses": uses,
            "label": mask(label) if label else id,
            "from": [_edge(source) for source in edges],
            "counts": {"in": sum(counts.values()), **counts},
        }

    inputs, output = pipeline.named_inputs.items(), pipeline.output
    return {
        "name": pipeline.name,
        "version": version,
        "definition": mask(text),
        "nodes": [
            *(step(id, "input", each.via, None, ()) for id, each in inputs),
            *(
                step(id, *_work(node), node.label, node.from_)
                for id, node in pipeline.nodes.items()
            ),
            step("output", "output", output.to, None, output.from_),
        ],
    }


def _work(node: Node) -> tuple[str, str | None]:
    kind = next(kind for kind in _KINDS if getattr(node, kind) is not None)
    return kind, None if kind in ("filter", "route") else getattr(node, kind)


def _edge(source: str) -> dict[str, str | None]:
    node, _, branch = source.partition(".")
    return {"node": node, "branch": branch or None}
