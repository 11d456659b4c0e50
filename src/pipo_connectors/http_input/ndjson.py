"""Read a body that holds one JSON value on each line."""

import codecs
import re
from collections.abc import Iterator

from pipo_connectors.formats.errors import FormatError
from pipo_connectors.formats.text import decode_text
from pipo_lang.values import JsonError, Value, read_json
from pipo_lang.values.reading import require_few_containers

__all__ = ["read_values"]

_FILLED_LINE = re.compile(rb"\S[^\r\n]*")


def read_values(body: bytes, *, encoding: str | None) -> Iterator[Value]:
    """Raises `PipoError` at the first bad line, or if there is no line."""
    # No encoding is guessed: one damaged byte would garble every other line's text.
    if encoding not in (None, "utf-8") or body.startswith(
        (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    ):
        body = decode_text(body, encoding=encoding).encode()
    body = body.removeprefix(codecs.BOM_UTF8)
    if not body or body.isspace():
        raise FormatError("the body has no lines", hint="send one JSON value on each line")
    require_few_containers(body)
    for line in _FILLED_LINE.finditer(body):
        try:
            yield read_json(line[0])
        except JsonError as error:
            before = body[: line.start()]
            number = 1 + before.count(b"\n") + before.count(b"\r") - before.count(b"\r\n")
            raise FormatError(
                f"line {number}: {error.message}",
                hint=f"{error.hint}; each line must be one whole JSON value",
            ) from None
