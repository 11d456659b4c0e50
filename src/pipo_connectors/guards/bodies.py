"""Render a body that is written as text, so that packet data stays a value of its declared type."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from urllib.parse import quote_plus

from pipo_connectors.failures import StepError
from pipo_lang.expressions.closures import Compiled, Scope
from pipo_lang.expressions.syntax import Parse, nodes_in
from pipo_lang.templates import (
    Piece,
    Slot,
    Text,
    compile_pieces,
    compile_template,
    holds_packet_data,
    split,
)
from pipo_lang.values import UNDEFINED, JsonError, Value, as_text, read_json, write_json

__all__ = ["compile_body"]

_PARAMETERS = re.compile(r";[^,]*")
_BOUNDARY = re.compile(r'boundary="?([^";]+)', re.IGNORECASE)
_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_QUOTE_OR_ESCAPE = re.compile(r'\\.?|"', re.DOTALL)


def compile_body(
    body: Value, headers: Mapping[str, str], parse: Parse, *, is_shown: bool = False
) -> Compiled:
    """A body that is one slot has no author's text to break out of, unless a browser shows it."""
    plain = compile_template(body, parse)
    declared = {name.lower(): value for name, value in headers.items()}.get("content-type")
    if not (declared and isinstance(body, str) and holds_packet_data(body, parse)):
        return plain
    render_type, pieces = compile_template(declared, parse), compile_pieces(body, parse)
    as_json = _compile_json(body, parse)
    is_one_slot = len(split(body.strip())) == 1  # a YAML block ends in a line break

    def render_guarded(scope: Scope) -> Value:
        content_type = as_text(render_type(scope))
        kind = _PARAMETERS.sub("", content_type).lower()
        if ("html" in kind or "xml" in kind) and (is_shown or not is_one_slot):
            return _in_markup(pieces(scope), has_cdata="html" not in kind)
        if is_one_slot:
            return plain(scope)
        if "json" in kind:
            return as_json(scope)
        if "urlencoded" in kind:
            return "".join(quote_plus(t) if is_data else t for t, is_data in pieces(scope))
        if boundary := _BOUNDARY.search(content_type):
            return _in_parts(pieces(scope), f"--{boundary[1].strip()}")
        return plain(scope)

    return render_guarded


def _compile_json(body: str, parse: Parse) -> Compiled:
    pieces = compile_pieces(body, parse)
    values = [_compile_json_value(part, parse) for part in split(body)]

    def render(scope: Scope) -> str:
        texts, is_in_string, last_mark = [], False, ""
        for (text, from_packet), as_value in zip(pieces(scope), values, strict=True):
            if not from_packet:
                for last_mark in _QUOTE_OR_ESCAPE.findall(text):
                    is_in_string ^= last_mark == '"'
                texts.append(text)
            elif last_mark == "\\":
                raise _breach("follows a lone backslash", "write a backslash in JSON as two")
            else:
                texts.append(write_json(text)[1:-1] if is_in_string else as_value(scope))
        return "".join(texts)

    return render


def _compile_json_value(part: Text | Slot, parse: Parse) -> Compiled:
    """What a slot gives where it stands outside any string: always exactly one value."""
    if isinstance(part, Text):
        return lambda scope: part.text
    evaluate = compile_template("${" + part.source + "}", parse)
    writes_json = any(node[:2] == ["call", "json"] for node in nodes_in(parse(part.source)))

    def render(scope: Scope) -> str:
        value = evaluate(scope)
        if not isinstance(value, str):
            return write_json(None if value is UNDEFINED else value)
        if not writes_json:  # forms and CSV give their numbers as text
            return value if _JSON_NUMBER.fullmatch(value) else write_json(value)
        with suppress(JsonError):
            read_json(value)
            return value
        raise _breach("is not one whole JSON value", "write the body as a mapping, not as text")

    return render


def _in_markup(pieces: Sequence[Piece], *, has_cdata: bool) -> str:
    import html  # its table of entities would cost every runner half a megabyte

    texts, authors = [], ""
    for text, from_packet in pieces:
        if not from_packet:
            authors += text
            texts.append(text)
        elif has_cdata and authors.rfind("<![CDATA[") > authors.rfind("]]>"):
            # CDATA knows no escapes, so the data stands between two such sections.
            texts.append(f"]]>{html.escape(text)}<![CDATA[")
        else:
            texts.append(html.escape(text))
    return "".join(texts)


def _in_parts(pieces: Sequence[Piece], delimiter: str) -> str:
    whole = "".join(piece.text for piece in pieces)
    authors = "".join(piece.text for piece in pieces if not piece.from_packet)
    if whole.count(delimiter) > authors.count(delimiter):
        raise _breach("holds the boundary between its parts", "choose a long, random boundary")
    return whole


def _breach(what: str, hint: str) -> StepError:
    return StepError("breach", f"packet data in the body {what}", hint=hint)
