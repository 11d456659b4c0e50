"""The OpenAPI 3.1 document, derived from the routes' declarations."""

import re
import typing
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

import msgspec

from pipo_engine.access.cookies import SESSION
from pipo_engine.web.errors import CODES, GATEWAY_STATUSES, ErrorBody, RefusalBody
from pipo_engine.web.routes import JSON, Route
from pipo_lang.model.json_schema import Schema, schema_of
from pipo_lang.model.reflection import markers_in

__all__ = ["document_of", "schemas_of"]

_PARAMETER = re.compile(r"<(\w+)>")
_SCHEMAS = "#/components/schemas/"
_ERRORS = CODES | dict.fromkeys(GATEWAY_STATUSES, ())
_OF_A_BODY = (413, 415)
_SECURITY = {
    "key": {"type": "http", "scheme": "bearer", "description": "The text of <home>/engine.key."},
    "session": {
        "type": "apiKey",
        "in": "cookie",
        "name": SESSION,
        "description": "What POST /api/auth/login sets.",
    },
}


def document_of(routes: Sequence[Route], *, version: str) -> Schema:
    results = [shape for route in routes for shape in _shapes_of(route)]
    references, components = schemas_of([ErrorBody, RefusalBody, *results])
    paths: dict[str, Schema] = {}
    for route in routes:
        methods = paths.setdefault(_PARAMETER.sub(r"{\1}", route.path), {})
        methods[route.method.lower()] = _operation(route, references)
    errors = {
        str(status): {
            "description": f"{HTTPStatus(status).phrase}: {', '.join(codes) or 'no code'}",
            "content": {JSON: {"schema": references[ErrorBody if codes else RefusalBody]}},
        }
        for status, codes in _ERRORS.items()
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Pipo engine", "version": version},
        "security": [{scheme: []} for scheme in _SECURITY],
        "paths": paths,
        "components": {"schemas": components, "responses": errors, "securitySchemes": _SECURITY},
    }


def schemas_of(
    shapes: Sequence[type], *, prefix: str = _SCHEMAS
) -> tuple[dict[type, Schema], dict[str, Schema]]:
    """A reference for each TypedDict, and the schemas that they name below `prefix`."""
    hints: dict[type, dict[str, Any]] = {}
    unseen = list(shapes)
    while unseen:
        if typing.is_typeddict(hint := unseen.pop()) and hint not in hints:
            hints[hint] = typing.get_type_hints(hint, include_extras=True)
            unseen += hints[hint].values()
        unseen += typing.get_args(hint)
    found, components = msgspec.json.schema_components(hints, ref_template=prefix + "{name}")
    references = dict(zip(hints, found, strict=True))
    for shape, fields in hints.items():  # msgspec reads only its own kind of description
        properties = components[references[shape]["$ref"].removeprefix(prefix)]["properties"]
        for key, hint in fields.items():
            for meaning in (marker for marker in markers_in(hint) if isinstance(marker, str)):
                properties[key].setdefault("description", meaning)
    return references, components


def _shapes_of(route: Route) -> tuple[type, ...]:
    if isinstance(route.result, tuple):
        return route.result
    return (route.result,) if route.result else ()


def _operation(route: Route, references: Mapping[type, Schema]) -> Schema:
    name = route.name or "_".join([route.method.lower(), *re.findall("[a-z]+", route.path)])
    operation: Schema = {"operationId": name, "summary": route.summary, **_request(route)}
    if route.credential == "none":
        operation["security"] = []
    parts = [references[shape] for shape in _shapes_of(route)]
    schema = {"allOf": parts} if len(parts) > 1 else parts[0] if parts else {}
    responses: dict[int, Schema] = {
        status: {"$ref": f"#/components/responses/{status}"}
        for status in _ERRORS
        if route.method == "POST" or status not in _OF_A_BODY
    }
    for status in (route.status, *route.other_statuses):
        content = {route.media_type: {"schema": schema} if schema else {}}
        responses[status] = {"description": HTTPStatus(status).phrase, "content": content}
    operation["responses"] = {str(status): responses[status] for status in sorted(responses)}
    return operation


def _request(route: Route) -> Schema:
    schema, in_path = schema_of(route.arguments), _PARAMETER.findall(route.path)
    fields, required = schema["properties"], schema.pop("required", [])
    if "by" in fields:
        del fields["by"]["default"]  # it is the caller's name
    parameters = [
        _parameter(key, "path", fields.pop(key, {"type": "string"}), is_required=True)
        for key in in_path
    ]
    if route.method == "GET":
        for key, field in fields.items():
            parameters.append(_parameter(key, "query", field, is_required=key in required))
        return {"parameters": parameters}
    if required := [key for key in required if key not in in_path]:
        schema["required"] = required
    # The body is required so that generated clients always send its content type.
    body = {"required": True, "content": {JSON: {"schema": schema}}}
    return {"parameters": parameters, "requestBody": body}


def _parameter(key: str, place: str, schema: Schema, *, is_required: bool) -> Schema:
    meaning = {"description": schema.pop("description")} if "description" in schema else {}
    return {"name": key, "in": place, "required": is_required, **meaning, "schema": schema}
