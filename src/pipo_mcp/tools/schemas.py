"""A tool's two schemas, derived from the classes that its operations declare."""

import functools
from collections.abc import Iterator
from typing import Annotated, Any, NotRequired, TypedDict

import attrs

from pipo_engine.web.openapi import schemas_of
from pipo_lang.model.fields import Limits
from pipo_lang.model.json_schema import EXPECTED, Schema, schema_of
from pipo_mcp.tools.declaring import Tool

__all__ = ["ERROR_SCHEMA", "arguments_of", "input_schema", "output_schema", "words_of"]

_DEFINITIONS = "#/$defs/"

ERROR_SCHEMA: Schema = {
    "type": "object",
    "properties": {"error": {}, "hint": {}, "code": {}, "diagnostics": {"type": "array"}},
}


@attrs.frozen(kw_only=True)
class _Continuation:
    part: Annotated[
        str | None,
        "To read on where an answer was cut: one of its `cut.parts`.",
        Limits(pattern="^(/|$)", maxLength=2000),
    ] = None
    offset: Annotated[int, "With `part`: the last `next_offset`.", Limits(minimum=0)] = 0


class Cut(TypedDict):
    hint: str
    parts: Annotated[list[str], "JSON Pointers to what was shortened."]


class Part(TypedDict):
    text: Annotated[str, "A stretch of that text, or of that value's JSON."]
    offset: int
    next_offset: Annotated[int | None, "Null at the end."]
    length: Annotated[int, "Characters in all."]


class _Beside(TypedDict):
    cut: NotRequired[Cut]
    part: NotRequired[Part]


@functools.cache
def arguments_of(tool: Tool) -> type:
    """Only a read can be repeated, so only a read can be continued."""
    if not tool.is_read_only:
        return tool.arguments
    fields = {
        each.name: attrs.field(type=each.type, default=each.default)
        for each in attrs.fields(_Continuation)
    }
    return attrs.make_class("Arguments", fields, (tool.arguments,), frozen=True, kw_only=True)


@functools.cache
def input_schema(tool: Tool) -> Schema:
    schema: Schema = _plain(schema_of(arguments_of(tool)))
    return schema


@functools.cache
def output_schema(tool: Tool) -> Schema:
    """One object, which has all that one of the tool's results requires, or else a `part`."""
    references, definitions = schemas_of([*tool.results, _Beside], prefix=_DEFINITIONS)
    *shapes, beside = (
        definitions[references[each]["$ref"].removeprefix(_DEFINITIONS)]
        for each in (*tool.results, _Beside)
    )
    properties = {key: field for shape in shapes for key, field in shape["properties"].items()}
    choices = [shape["required"] for shape in shapes]
    properties["cut"] = beside["properties"]["cut"]
    if tool.is_read_only:
        properties["part"] = beside["properties"]["part"]
        choices.append(["part"])
    schema: Schema = {"type": "object", "properties": properties}
    if len(choices) > 1:
        schema["anyOf"] = [{"required": keys} for keys in choices]
    else:
        schema["required"] = choices[0]
    used: Schema = {}
    while new := {name for name in _referred([schema, used]) if name not in used}:
        used |= {name: definitions[name] for name in sorted(new)}
    plain: Schema = _plain(schema | {"$defs": used})
    return plain


@functools.cache
def words_of(*results: type) -> frozenset[str]:
    """The keys and the fixed values of these shapes, without which they would not be themselves."""
    _, definitions = schemas_of([*results, _Beside], prefix=_DEFINITIONS)
    found = (
        [*each.get("properties", ()), *each.get("enum", ())] for each in _schemas_in(definitions)
    )
    return frozenset(word for words in found for word in words)


def _schemas_in(value: Any) -> Iterator[Schema]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for member in value:
            yield from _schemas_in(member)


def _referred(value: Any) -> list[str]:
    return [s["$ref"].removeprefix(_DEFINITIONS) for s in _schemas_in(value) if "$ref" in s]


def _plain(value: Any) -> Any:
    """Without the keywords that tell an agent nothing."""
    if isinstance(value, list):
        return [_plain(member) for member in value]
    if not isinstance(value, dict):
        return value
    return {
        key: _plain(member)
        for key, member in value.items()
        if not (key in ("title", EXPECTED) and isinstance(member, str))
    }
