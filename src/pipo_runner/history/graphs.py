"""A pipeline as a graph to draw: its steps, their edges, and how packets have fared at each."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pipo_lang.model.pipeline import Node, Pipeline
from pipo_lang.model.structure import structure
from pipo_lang.values import Value
from pipo_runner.flow.units import step_name

__all__ = ["Passes", "graph_from", "node_at"]

Passes = Mapping[str, Mapping[str, int]]  # by what is counted, then by step or source

_ENDS = ("ok", "failed", "filtered")
_KINDS = ("tap", "transform", "filter", "route", "agent")


def node_at(cursor: str) -> str:
    """The check is drawn as part of the output."""
    name = step_name(cursor)
    return "output" if name == "delivered" else name


def graph_from(
    definition: Value,
    text: str,
    *,
    version: int | None,
    passes: Passes,
    present: Sequence[tuple[str, bool, int]] = (),
    mask: Callable[[str], str],
) -> dict[str, Any]:
    """`present` are the units that are there now: a cursor, whether they are dead, how many."""
    pipeline = structure(definition, Pipeline)
    retried, waiting, dead = passes.get("retried", {}), Counter[str](), Counter[str]()
    for cursor, are_dead, units in present:
        (dead if are_dead else waiting)[node_at(cursor)] += units

    def edge(source: str) -> Value:
        node, _, branch = source.partition(".")
        passed = passes.get("passed", {}).get(source, 0)
        if node in pipeline.named_inputs:  # in a pause, what it accepts stays there
            passed = max(passed - waiting[node], 0)
        return {"node": node, "branch": branch or None, "passed": passed}

    def loop(id: str) -> Value:
        back = pipeline.nodes[id].loop if id in pipeline.nodes else None
        passed = passes.get("looped", {}).get(id, 0)
        return back and {"back_to": back.back_to, "max": back.max, "passed": passed}

    def step(id: str, kind: str, uses: str | None, label: str | None, sources: Value) -> Value:
        counts = {end: passes.get(end, {}).get(id, 0) for end in _ENDS}
        edges = dict.fromkeys([sources] if isinstance(sources, str) else sources)
        return {
            "id": id,
            "kind": kind,
            "uses": uses,
            "label": mask(label) if label else id,
            "from": [edge(source) for source in edges],
            "loop": loop(id),
            "counts": {"in": sum(counts.values()), **counts, "retried": retried.get(id, 0)},
            "waiting": waiting[id],
            "dead_lettered": dead[id],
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
