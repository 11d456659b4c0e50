"""Values as the headers and body of a request, and an answer's body as a value."""

import base64
from urllib.parse import urlencode

from pipo_connectors.capabilities.web import Answer
from pipo_connectors.failures import StepError
from pipo_connectors.formats.forms import charset_of
from pipo_connectors.formats.text import decode_text
from pipo_lang.errors import PipoError
from pipo_lang.values import Value, as_text, read_json, write_json

__all__ = ["basic_authorization", "encode_body", "encode_form", "headers_in", "json_of", "text_of"]


def headers_in(settings: dict[str, Value]) -> dict[str, str]:
    return {
        name.lower(): "null" if value is None else as_text(value)
        for name, value in settings.get("headers", {}).items()
    }


def encode_body(body: Value) -> tuple[bytes, str]:
    """Give the bytes and their content type."""
    if isinstance(body, str):
        return body.encode(), "text/plain"
    return write_json(body).encode(), "application/json"


def encode_form(fields: Value) -> tuple[bytes, str]:
    """A list repeats its field, an object goes as JSON, and null is empty."""
    if not isinstance(fields, dict):
        raise StepError(
            "encode",
            "with.form is not an object",
            hint="write its fields as a mapping, or reject such packets with a validate rule",
        )
    pairs = [
        (name, as_text(each))
        for name, value in fields.items()
        for each in (value if isinstance(value, list) else [value])
    ]
    return urlencode(pairs).encode(), "application/x-www-form-urlencoded"


def basic_authorization(username: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{username}:{password}".encode()).decode()


def text_of(answer: Answer) -> str:
    try:
        return decode_text(answer.body, encoding=_charset(answer))
    except PipoError as error:
        raise _unreadable(answer, "text", error) from None


def json_of(answer: Answer) -> Value:
    content = answer.body if _charset(answer) in (None, "utf-8") else text_of(answer)
    try:
        return read_json(content)
    except PipoError as error:
        raise _unreadable(answer, "JSON", error) from None


def _charset(answer: Answer) -> str | None:
    return charset_of(answer.headers.get("content-type", ""))


def _unreadable(answer: Answer, kind: str, error: PipoError) -> StepError:
    return StepError(
        "decode",
        f"{answer.request} answered {answer.status} with unreadable {kind}: {error.message}",
        hint="check that with.url is right; if the answer is not needed, use tap: http",
        status=answer.status,
    )
