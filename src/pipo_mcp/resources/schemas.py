"""The JSON Schemas of a `.pipo` file and of each connector's `with:` block, as resources."""

import inspect
import json
from collections.abc import Callable, Iterator
from functools import partial

from pipo_connectors.catalog import CATALOG
from pipo_lang.checking.blocks import COMMON_CHECKS
from pipo_lang.checking.file_schema import file_schema
from pipo_lang.model.json_schema import Schema, schema_of
from pipo_mcp.resources.shapes import Resource, Shelved

__all__ = ["SCHEMA", "schemas"]

SCHEMA = "application/schema+json"


def schemas() -> Iterator[Shelved]:
    """Blocks, to import the manifests."""
    about = "The JSON Schema of a .pipo file. It is long: for one connector, read that one's."
    yield _shelved("schema/pipo.schema.json", about, partial(file_schema, CATALOG))
    for place, classes in _settings_classes().items():
        summary = " ".join((inspect.getdoc(classes[0]) or place).partition("\n\n")[0].split())
        yield _shelved(f"connectors/{place}", summary, partial(_schema, place, classes))


def _settings_classes() -> dict[str, list[type]]:
    """Outputs may each have a check of the same name."""
    kinds = [
        ("input", CATALOG.inputs),
        ("tap", CATALOG.taps),
        ("transform", CATALOG.transforms),
        ("agent", CATALOG.agents),
        ("output", CATALOG.outputs),
        ("check", COMMON_CHECKS),
        *(("check", output.checks) for output in CATALOG.outputs.values()),
    ]
    classes: dict[str, dict[type, None]] = {}
    for kind, connectors in kinds:
        for name, connector in connectors.items():
            classes.setdefault(f"{kind}/{name}", {})[connector.settings] = None
    return {place: list(each) for place, each in classes.items()}


def _schema(title: str, classes: list[type]) -> Schema:
    each = [schema_of(settings) for settings in classes]
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": title}
    return head | (each[0] if len(each) == 1 else {"anyOf": each})


def _shelved(name: str, description: str, schema: Callable[[], Schema]) -> Shelved:
    resource = Resource(uri=f"pipo://{name}", name=name, description=description, mime_type=SCHEMA)
    return Shelved(resource, lambda: json.dumps(schema(), ensure_ascii=False))
