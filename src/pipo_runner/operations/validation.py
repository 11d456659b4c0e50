"""Turn a request's `args` into the operation's arguments class, or say what is wrong."""

import functools
import typing
from collections.abc import Mapping
from typing import Any

import attrs
import jsonschema_rs

from pipo_lang.model.json_schema import Schema, schema_of
from pipo_lang.model.reflection import fields_of, unwrap
from pipo_lang.model.structure import structure
from pipo_lang.values import Value
from pipo_lang.wording import listed, quoted
from pipo_runner.operations.arguments import AlsoCalled
from pipo_runner.operations.handling import OperationError
from pipo_runner.operations.table import OPERATIONS, Operation

__all__ = ["checked_arguments", "read_arguments"]


def read_arguments(op: str, args: Value, operations: Mapping[str, Operation] | None = None) -> Any:
    """Raise `bad_request` for an unknown key, a missing one or a wrong value."""
    return checked_arguments((operations or OPERATIONS)[op].arguments, args, asker=op)


def checked_arguments(cls: type, args: Value, *, asker: str) -> Any:
    """The same for any arguments class. Messages say that the `asker` needs or lacks a key."""
    if not isinstance(args, dict | None):
        raise _refusal("args must be an object", 'send "args": {…}, or leave it out')
    unread, given = dict(args or {}), {}
    for field in fields_of(cls):
        bare, markers = unwrap(field.hint)
        if field.key in unread:
            value = unread.pop(field.key)
            if value is not None or bare is Any:  # null is data like any other
                given[field.key] = value
        for marker in markers:
            if (
                isinstance(marker, AlsoCalled)
                and (value := unread.pop(marker.key, None)) is not None
            ):
                if field.key in given:
                    message = f"{asker} got both {field.key} and {marker.key}"
                    raise _refusal(message, "give only one")
                given[field.key] = [value] if typing.get_origin(bare) is list else value
    for key in unread:
        known = listed((field.key for field in fields_of(cls)), "and") or "no arguments"
        raise _refusal(f"{asker} has no argument {quoted(key)}", f"it takes {known}")
    for field in fields_of(cls):
        if field.key in given:
            _check(cls, field.key, given[field.key])
        elif field.default is attrs.NOTHING:
            raise _refusal(f"{asker} needs {field.key}", _meaning(cls, field.key))
    return structure(given, cls)


def _check(cls: type, key: str, value: Value) -> None:
    if validator := _validator(cls, key):
        try:
            validator.validate(value)
        except ValueError:
            # The value is not repeated: it may be long, or hold a secret.
            raise _refusal(f"{quoted(key)} is not valid", _meaning(cls, key)) from None


def _meaning(cls: type, key: str) -> str:
    schema = _schema(cls, key)
    if "enum" in schema:
        return f"use {listed(schema['enum'])} as {key}"
    meaning: str = schema["description"].removesuffix(".")
    choices = ", as true or false" if schema.get("type") == "boolean" else ""
    return f"give {meaning[0].lower()}{meaning[1:]}{choices}"


def _schema(cls: type, key: str) -> Schema:
    schema: Schema = schema_of(cls)["properties"][key]
    return schema


@functools.cache
def _validator(cls: type, key: str) -> jsonschema_rs.Draft202012Validator | None:
    schema = _schema(cls, key)
    takes_anything = schema.keys() == {"description"}
    return None if takes_anything else jsonschema_rs.Draft202012Validator(schema)


def _refusal(message: str, hint: str) -> OperationError:
    return OperationError("bad_request", message, hint=hint)
