"""What the model and the manifests allow at a path of a file."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

from pipo_lang.assisting.sketch import mapping_at
from pipo_lang.checking.blocks import Verb, choices_for
from pipo_lang.diagnostics import KeyPath
from pipo_lang.model.catalog import Catalog, Declaration
from pipo_lang.model.json_schema import Schema, schema_of
from pipo_lang.model.pipeline import Pipeline

__all__ = [
    "connector_of",
    "description_of",
    "forms_of",
    "schemas_at",
    "takes",
    "verb_at",
    "verbs_of",
]

_schema_of = functools.cache(schema_of)


def verbs_of(step: KeyPath) -> tuple[Verb, ...]:
    """The keys by which the step at this path can name its connector."""
    match step:
        case ("input",) | ("inputs", _):
            return ("via",)
        case ("nodes", _):
            return ("tap", "transform", "agent")
        case ("output",) | ("dead_letter",):
            return ("to",)
        case ("delivered",):
            return ("check",)
    return ()


def verb_at(path: KeyPath) -> Verb | None:
    return next((verb for verb in verbs_of(path[:-1]) if verb == path[-1]), None)


def connector_of(step: KeyPath, definition: Any, catalog: Catalog) -> Declaration | None:
    for verb in verbs_of(step):
        if isinstance(name := mapping_at(definition, step).get(verb), str):
            return choices_for(verb, definition, catalog).get(name)
    return None


def description_of(connector: Declaration) -> str:
    return str(_schema_of(connector.settings).get("description", ""))


def schemas_at(path: KeyPath, definition: Any, catalog: Catalog) -> list[Schema]:
    """Each form that the value may take; none if nothing may stand there."""
    schemas = [_schema_of(Pipeline)]
    for depth, key in enumerate(path):
        if key == "with" and (connector := connector_of(path[:depth], definition, catalog)):
            schemas = [_schema_of(connector.settings)]
        else:
            below = (member for schema in schemas for member in _member(schema, key))
            schemas = [form for member in below for form in forms_of(member)]
    return schemas


def forms_of(schema: Schema) -> Iterator[Schema]:
    if "anyOf" not in schema:
        yield schema
    shared = {keyword: value for keyword, value in schema.items() if keyword != "anyOf"}
    for alternative in schema.get("anyOf", ()):
        yield from forms_of(alternative | shared)


def takes(schemas: Sequence[Schema], kind: str) -> bool:
    return any(_is_open(schema) or schema.get("type") == kind for schema in schemas)


def _is_open(schema: Schema) -> bool:
    return "type" not in schema and "enum" not in schema


def _member(schema: Schema, key: str | int) -> list[Schema]:
    if _is_open(schema):
        return [{}]
    if isinstance(key, int):
        member = schema.get("items")
    else:
        member = schema.get("properties", {}).get(key, schema.get("additionalProperties"))
    return [member] if isinstance(member, dict) else []
