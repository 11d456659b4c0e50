"""How much of `meta` each step reads. To build all of it is a good part of a short step's cost."""

import re
from typing import Literal

from pipo_connectors.catalog import CATALOG
from pipo_lang.model.pipeline import Pipeline

__all__ = ["meta_read_by_steps"]

Read = Literal["id", "all"] | None

_BEYOND_THE_ID = re.compile(r"meta(?!\.packet_id\b)")


def meta_read_by_steps(pipeline: Pipeline) -> dict[str, Read]:
    """Judged by the text, since a false hit only costs time."""
    steps = {name: _read(each, pipeline.order_by) for name, each in pipeline.named_inputs.items()}
    steps |= {name: _read(node) for name, node in pipeline.nodes.items()}
    manifest = CATALOG.outputs[pipeline.output.to]
    is_handed_meta = manifest.takes_meta or not manifest.blocks
    output = "all" if is_handed_meta else _read(pipeline.output)
    return steps | {"output": output, "delivered": _read(pipeline.delivered), "dead_letter": "all"}


def _read(*blocks: object) -> Read:
    text = repr(blocks)
    return "all" if _BEYOND_THE_ID.search(text) else "id" if "meta" in text else None
