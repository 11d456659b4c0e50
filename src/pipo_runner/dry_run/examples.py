"""Make up a value that fits a JSON Schema, to stand for a packet or for an agent's answer."""

import math
from contextlib import suppress
from urllib.parse import unquote

from pipo_lang.schemas import compile_schema
from pipo_lang.values import UNDEFINED, Value

__all__ = ["example_of"]

_MOST_VALUES = 2_000
_MOST_CHARACTERS = 10_000
_DEEPEST = 40
_DEEPEST_OPTIONAL = 8  # beyond it, only what is required, so that a recursive schema ends
_FORMATS = {
    "date-time": "2026-01-01T00:00:00Z",
    "date": "2026-01-01",
    "time": "00:00:00Z",
    "email": "ada@example.org",
    "uri": "https://example.org/",
    "hostname": "example.org",
    "ipv4": "192.0.2.1",
    "uuid": "00000000-0000-4000-8000-000000000000",
}
_TYPE_BY_KEYWORD = {"properties": "object", "required": "object", "items": "array"}


def example_of(schema: Value) -> Value:
    """UNDEFINED if none was found, as for a required text with a `pattern` and no `examples`."""
    mismatch = compile_schema(schema)
    for optional_until in (_DEEPEST_OPTIONAL, 0):
        # A keyword of another draft can have any form, and the result is judged anyway.
        with suppress(LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
            example = _Maker(schema, optional_until).make(schema, "text", 0)
            if not mismatch(example):
                return example
    return UNDEFINED


class _Maker:
    def __init__(self, root: Value, optional_until: int) -> None:
        self._root, self._optional_until, self._room = root, optional_until, _MOST_VALUES

    def make(self, schema: Value, name: str, depth: int) -> Value:
        schema = self._flat(schema, depth)
        for keyword in ("const", "default"):
            if keyword in schema:
                return schema[keyword]
        if choices := schema.get("examples") or schema.get("enum"):
            return choices[0]
        match _type_of(schema):
            case "object":
                members = schema.get("properties", {})
                optional = [key for key in members if members[key] is not False]
                keys = [*optional * (depth < self._optional_until), *schema.get("required", ())]
                rest = schema.get("additionalProperties")
                return {
                    key: self.make(members.get(key, rest), key, depth + 1)
                    for key in dict.fromkeys(keys)
                }
            case "array":
                return self._list(schema, name, depth)
            case "integer" | "number" as type:
                return _number(schema, is_whole=type == "integer")
            case "string":
                text = _FORMATS.get(schema.get("format", ""), name)
                least = min(schema.get("minLength", 0), _MOST_CHARACTERS)
                return text.ljust(least, "x")[: schema.get("maxLength")]
            case "boolean":
                return True
        return None

    def _list(self, schema: Value, name: str, depth: int) -> list[Value]:
        leading, usual = schema.get("prefixItems", []), int(depth < self._optional_until)
        size = min(max(schema.get("minItems", usual), len(leading), usual), _MOST_VALUES)
        items = [*leading, *[schema.get("items")] * size][: min(size, schema.get("maxItems", size))]
        names = [name, *(f"{name} {number}" for number in range(2, size + 1))]
        return [self.make(*each, depth + 1) for each in zip(items, names, strict=False)]

    def _flat(self, schema: Value, depth: int) -> Value:
        """With what it refers to, all of its `allOf`, and one of its alternatives merged in."""
        self._room -= 1
        if self._room < 0 or depth > _DEEPEST:
            raise OverflowError
        if not isinstance(schema, dict):
            return {}
        forms = schema.get("anyOf") or schema.get("oneOf") or []
        parts = [*schema.get("allOf", ()), *sorted(forms, key=lambda f: f == {"type": "null"})[:1]]
        if "$ref" in schema:
            parts.append(self._at(schema["$ref"]))
        flat: Value = {}
        for part in [*(self._flat(each, depth + 1) for each in parts), schema]:
            members = flat.get("properties", {}) | part.get("properties", {})
            required = [*flat.get("required", ()), *part.get("required", ())]
            merged = {"properties": members, "required": required}
            flat |= part | {key: each for key, each in merged.items() if each}
        return flat

    def _at(self, reference: str) -> Value:
        target = self._root
        for part in unquote(reference).split("/")[1:]:
            key = part.replace("~1", "/").replace("~0", "~")
            target = target[int(key) if isinstance(target, list) else key]
        return target


def _type_of(schema: Value) -> str:
    implied = (type for keyword, type in _TYPE_BY_KEYWORD.items() if keyword in schema)
    type = schema.get("type") or next(implied, "string")
    return str(min(type, key=lambda each: each == "null") if isinstance(type, list) else type)


def _number(schema: Value, *, is_whole: bool) -> Value:
    low = max(schema.get("minimum", -math.inf), schema.get("exclusiveMinimum", -math.inf))
    high = min(schema.get("maximum", math.inf), schema.get("exclusiveMaximum", math.inf))
    number = 1
    if not low < number < high:
        is_between = math.isfinite(low + high)
        number = (low + high) / 2 if is_between else low + 1 if number <= low else high - 1
    if step := schema.get("multipleOf", int(is_whole)):
        number = math.ceil(number / step) * step
    return int(number) if number == int(number) else number
