"""What a required key starts as. Left as it is, it sends nothing anywhere and admits nobody."""

from types import MappingProxyType
from typing import Any

from pipo_lang.checking.blocks import blocks_in
from pipo_lang.diagnostics import KeyPath
from pipo_lang.editing.references import map_at
from pipo_lang.fixing.case import Case
from pipo_lang.model.json_schema import EXPECTED, Schema
from pipo_lang.values import Value, read_json, write_json

__all__ = ["placeholder", "with_required"]

_TEXTS = MappingProxyType(
    {
        "via": "push",
        "to": "stdout",
        "url": "https://example.invalid/",  # a reserved name that never resolves
        "until": "true",
        "value": "${meta.key}",  # every line contains an empty text
    }
)


def named(starter: Value, id: str) -> Value:
    """A manifest's starter, or a part of it, with the block's id wherever it says <id>."""
    return read_json(write_json(starter).replace("<id>", write_json(id)[1:-1]))


def placeholder(case: Case, path: KeyPath, schema: Schema) -> Any:
    match path:
        case ("name",):
            return "my-pipeline"
        case ("output", "from") | ("nodes", _, "from"):
            return _step_before(case, path[1] if path[0] == "nodes" else None)
        case ("nodes", node, "loop", "back_to"):
            return node
        case ("delivered", "with", "where"):
            column = map_at(case.definition, "output", "with").get("key", "packet_id")
            return {str(column): "${meta.key}"}
    for block in blocks_in(case.definition, case.catalog):
        starter = getattr(block.declaration, "starter", {})
        if block.path == path[:-1] and path[-1] in starter:
            return named(starter[path[-1]], str(block.step[-1]))
    schema = schema.get("anyOf", [schema])[0]
    if "enum" in schema:
        return schema["enum"][0]
    match schema.get("type"):
        case "object":
            return with_required(case, path, schema, {})
        case "array":
            return []
        case "integer" | "number":
            return schema.get("minimum", 1)
        case "boolean":
            return False
        case None:
            return "${data}"
    is_duration = schema.get(EXPECTED, "").startswith("a duration")
    return "1m" if is_duration else _TEXTS.get(str(path[-1]), "")


def with_required(case: Case, path: KeyPath, schema: Schema, written: dict[str, Any]) -> Any:
    lacking = (key for key in schema.get("required", ()) if key not in written)
    return written | {k: placeholder(case, (*path, k), schema["properties"][k]) for k in lacking}


def _step_before(case: Case, node: str | int | None) -> str:
    """The node written above `node`, or the last one, or else the first input."""
    source = next(iter(map_at(case.definition, "inputs")), "input")
    for name in map_at(case.definition, "nodes"):
        if name == node:
            break
        branches = map_at(case.definition, "nodes", name, "route")
        source = next((f"{name}.{branch}" for branch in branches), name)
    return source
