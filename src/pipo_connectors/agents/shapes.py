"""A node's schema in the forms that providers take, and an answer back in the author's form."""

from pipo_connectors.agents.reading import unusable
from pipo_lang.values import Value, write_json

__all__ = ["AnswerShape"]

_DEFINITIONS = ("$defs", "definitions")
_COMBINATIONS = {"allOf", "anyOf", "oneOf"}  # which no API takes at the top
_STRICT_KEYWORDS = {
    *("type", "enum", "const", "title", "description", "$ref", "pattern", "minimum", "maximum"),
    *("properties", "required", "additionalProperties", "items", "minItems", "maxItems", "anyOf"),
    *_DEFINITIONS,
}


class AnswerShape:
    """Providers answer with an object, so anything else is asked for as `{value: …}`."""

    def __init__(self, schema: Value) -> None:
        given = schema if isinstance(schema, dict) else {}
        own = {key: value for key, value in given.items() if key not in ("$schema", "$id")}
        self._is_wrapped = own.get("type") != "object" or bool(own.keys() & _COMBINATIONS)
        self.schema = _wrapped(own) if self._is_wrapped else own
        self.strict = _strict(self.schema)  # None if OpenAI's strict mode cannot express it

    def spelled_out(self, prompt: str) -> str:
        """For a model that cannot be held to a schema."""
        return (
            f"{prompt}\n\nReply with one JSON object and nothing else. "
            f"It must match this JSON Schema:\n{write_json(self.schema)}"
        )

    def unwrapped(self, answer: Value) -> Value:
        if not self._is_wrapped:
            return answer
        if isinstance(answer, dict) and "value" in answer:
            return answer["value"]
        raise unusable("the answer is not an object with a 'value'")


def _wrapped(schema: dict[str, Value]) -> dict[str, Value]:
    inner = _rebased(schema)
    hoisted = {key: inner.pop(key) for key in _DEFINITIONS if key in inner}
    return {
        "type": "object",
        "properties": {"value": inner},
        "required": ["value"],
        "additionalProperties": False,
        **hoisted,
    }


def _rebased(value: Value) -> Value:
    if isinstance(value, list):
        return [_rebased(item) for item in value]
    if not isinstance(value, dict):
        return value
    members = {key: _rebased(member) for key, member in value.items()}
    if isinstance(reference := members.get("$ref"), str):
        root, first, *_ = f"{reference}/".split("/")
        if root == "#" and first not in _DEFINITIONS:
            members["$ref"] = f"#/properties/value{reference[1:]}"
    return members


def _strict(schema: Value) -> Value:
    """Strict mode wants closed objects. To close one only narrows it, but to require its optional
    fields would have the model make them up."""
    if not isinstance(schema, dict) or not schema.keys() <= _STRICT_KEYWORDS:
        return None
    strict, parts = dict(schema), list[Value]()
    named = schema.get("type")
    types = named if isinstance(named, list) else [named]
    if "object" in types:
        fields = schema.get("properties", {})
        is_map = isinstance(schema.get("additionalProperties"), dict) or not fields
        if is_map or fields.keys() != set(schema.get("required", ())):
            return None
        strict["additionalProperties"] = False
    if "array" in types:
        parts.append(items := _strict(schema.get("items")))
        strict["items"] = items
    if "anyOf" in schema:
        strict["anyOf"] = [*map(_strict, schema["anyOf"])]
        parts += strict["anyOf"]
    for key in schema.keys() & {"properties", *_DEFINITIONS}:
        strict[key] = {name: _strict(member) for name, member in schema[key].items()}
        parts += strict[key].values()
    is_typed = named or "anyOf" in schema or schema.keys() == {"$ref"}
    return strict if is_typed and all(parts) else None
