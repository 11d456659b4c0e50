"""Find what a valid file asks for and this runner cannot do. Such a start is refused."""

from collections.abc import Iterator

from pipo_connectors.catalog import CATALOG
from pipo_lang.model.pipeline import Node, Pipeline

__all__ = ["gaps_in"]


def gaps_in(pipeline: Pipeline) -> Iterator[str]:
    for name, block in pipeline.named_inputs.items():
        if not CATALOG.inputs[block.via].implementation:
            yield f"via: {block.via} ({name})"
    for name, node in pipeline.nodes.items():
        if missing := _missing_action(node):
            yield f"{missing} ({name})"
    output, sink = pipeline.output, pipeline.dead_letter
    for to in [output.to, sink.to] if sink else [output.to]:
        if not CATALOG.outputs[to].implementation:
            yield f"to: {to}"


def _missing_action(node: Node) -> str | None:
    if node.agent:
        return f"agent: {node.agent}"
    if (tap := CATALOG.taps.get(node.tap or "")) and not (tap.note or tap.implementation):
        return f"tap: {node.tap}"
    transform = CATALOG.transforms.get(node.transform or "")
    if transform and not (transform.apply or transform.implementation):
        return f"transform: {node.transform}"
    return None
