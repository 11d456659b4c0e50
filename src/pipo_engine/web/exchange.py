"""What a view needs of the request in hand, and the one way to answer with JSON."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from quart import Response, request

from pipo_lang.errors import PipoError
from pipo_lang.model.json_schema import Schema, schema_of
from pipo_lang.values import JsonError, Value, read_json, write_json
from pipo_lang.wording import quoted
from pipo_runner.operations.validation import checked_arguments

__all__ = [
    "CALLER",
    "caller_name",
    "given_arguments",
    "json_response",
    "request_arguments",
    "request_headers",
]

CALLER = "pipo.caller"  # among the extensions of the ASGI scope

Arguments = TypeVar("Arguments")

_INTEGER = re.compile(r"-?[0-9]{1,30}")
_BOOLEANS = {"true": True, "false": False}


def request_headers() -> Mapping[str, str]:
    """By lower-case name."""
    return {name.lower(): value for name, value in request.headers.items()}


def caller_name() -> str:
    """Who the credential shows to be asking. Only a route that needs one has a caller."""
    name: str = request.scope["extensions"][CALLER]["name"]
    return name


def json_response(value: Value, status: int = 200) -> Response:
    return Response(write_json(value), status, content_type="application/json")


async def request_arguments(cls: type[Arguments]) -> Arguments:
    """Checked as an operation's are. Raises `bad_request`."""
    checked: Arguments = checked_arguments(cls, await given_arguments(cls), asker="this route")
    return checked


async def given_arguments(cls: type) -> dict[str, Value]:
    """The path's parameters, with the body of a POST or else the query. Not yet checked."""
    given = await _body() if request.method == "POST" else _query(cls)
    in_path: dict[str, Any] = request.view_args or {}
    for key in in_path.keys() & given.keys():
        raise _refusal(f"{quoted(key)} is in the path already", "leave it out")
    return given | in_path


async def _body() -> dict[str, Value]:
    if request.query_string:  # or `?dry=true` would be a real run
        raise _refusal("a POST takes no query", "put the arguments in the JSON body")
    text = await request.get_data(cache=False)
    try:
        body = read_json(text) if text.strip() else {}
    except JsonError as error:
        raise _refusal(error.message, error.hint) from None
    if not isinstance(body, dict):
        raise _refusal("the body is not a JSON object", "send the arguments as {…}")
    return body


def _query(cls: type) -> dict[str, Value]:
    schemas = schema_of(cls)["properties"]
    given = {}
    for key, texts in request.args.lists():
        if len(texts) > 1:
            raise _refusal(f"the query has {quoted(key)} more than once", "give it once")
        given[key] = _typed(texts[0], schemas.get(key, {}))
    return given


def _typed(text: str, schema: Schema) -> Value:
    """What is not of its type stays text, which the check of the arguments then refuses."""
    if schema.get("type") == "integer" and _INTEGER.fullmatch(text):
        return int(text)
    return _BOOLEANS.get(text, text) if schema.get("type") == "boolean" else text


def _refusal(message: str, hint: str) -> PipoError:
    return PipoError("bad_request", message, hint=hint)
