"""JSON Schemas for forms, which also say what each text holds.

`x-holds` is what a `Holds` marker says. `x-template` marks a text that may have `${…}`,
`x-fixed` one that may read no packet, and `x-variables` lists what it reads if that is unusual.
"""

import typing
from typing import Any

import attrs

from pipo_lang.model.fields import AuthorText, Evaluated, Holds
from pipo_lang.model.json_schema import Schema, schema_of
from pipo_lang.model.reflection import alternatives, fields_of, unwrap

__all__ = ["form_of"]


def form_of(cls: type, *, is_rendered: bool = False, is_fixed: bool = False) -> Schema:
    """A `with` block `is_rendered`, and an input's `is_fixed`."""
    schema = schema_of(cls)
    marks = {"x-template": is_rendered, "x-fixed": is_fixed}
    _mark(schema, cls, {key: True for key, is_so in marks.items() if is_so})
    return schema


def _mark(schema: Schema, hint: Any, inherited: Schema) -> None:
    bare, markers = unwrap(hint)
    marks = dict(inherited)
    for marker in markers:
        marks |= _marks_of(marker)
    members = alternatives(bare)
    if len(members) == 1:
        _mark(schema, members[0], marks)
    elif members:
        for form, member in zip(schema["anyOf"], members, strict=True):
            _mark(form, member, marks)
    elif attrs.has(bare):
        for field in fields_of(bare):
            _mark(schema["properties"][field.key], field.hint, marks)
    elif "items" in schema:
        _mark(schema["items"], typing.get_args(bare)[0], marks)
    elif "additionalProperties" in schema:
        _mark(schema["additionalProperties"], typing.get_args(bare)[1], marks)
    elif bare is str or bare is Any:
        if marks.get("x-holds") in ("expression", "duration", "size", "schema"):
            marks["x-template"] = False
        schema |= {key: mark for key, mark in marks.items() if mark}


def _marks_of(marker: object) -> Schema:
    match marker:
        case Holds("template"):
            return {"x-template": True}
        case Holds(what):
            return {"x-holds": what}
        case AuthorText():
            return {"x-fixed": True}
        case Evaluated(variables, bare):
            holds = {"x-holds": "expression"} if bare else {}
            return {"x-variables": [*variables.split(), "env"], "x-fixed": False, **holds}
    return {}
