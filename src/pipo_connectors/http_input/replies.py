"""Render the author's own answer, so that packet data cannot forge a header, a link or a field."""

import re
from collections.abc import Mapping

from pipo_connectors.capabilities.expressions import Expressions
from pipo_connectors.capabilities.routes import JSON, PLAIN_TEXT, Reply
from pipo_connectors.failures import StepError
from pipo_connectors.guards.bodies import compile_body
from pipo_connectors.guards.headers import compile_headers
from pipo_connectors.guards.urls import compile_url
from pipo_connectors.http_input.manifest import ReplySettings
from pipo_lang.errors import PipoError
from pipo_lang.expressions.closures import Compiled, Scope
from pipo_lang.expressions.syntax import Parse
from pipo_lang.templates import compile_template, variables_read
from pipo_lang.values import UNDEFINED, Value, as_text, read_stored_json
from pipo_lang.wording import quoted

__all__ = ["OwnReply"]

_STATUS = re.compile(r"[2-5][0-9][0-9]")


class OwnReply:
    def __init__(self, reply: ReplySettings, expressions: Expressions) -> None:
        parse = expressions.parse
        headers = {name.title(): template for name, template in reply.headers.items()}
        self.reads_data = "data" in variables_read([reply.status, headers, reply.body], parse)
        self._scope = expressions.scope
        self._status = compile_template(reply.status, parse)
        self._body = compile_body(reply.body, headers, parse, is_shown=True)
        self._location = _compile_location(headers.pop("Location", ""), parse)
        self._headers = compile_headers(headers, parse)

    def instead_of(self, usual: Reply, data: Value, meta: Value) -> Reply:
        """Raises `PipoError` if it cannot be rendered."""
        scope = self._scope(data=data, meta=meta, result=read_stored_json(usual.body))
        body = self._body(scope)
        headers = _filled({**self._headers(scope), "Location": self._location(scope)})
        is_text = isinstance(body, str) or body is None or body is UNDEFINED
        type = headers.pop("Content-Type", PLAIN_TEXT if is_text else JSON)
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        return Reply(_status(self._status(scope), usual.status), as_text(body), lines, type)


def _compile_location(template: str, parse: Parse) -> Compiled:
    render = compile_url(template, parse)

    def render_guarded(scope: Scope) -> str:
        location = as_text(render(scope))
        if location.startswith("//") and not template.startswith("//"):
            raise StepError(
                "breach",
                "packet data would turn the Location's path into another site's address",
                hint="begin it with a scheme and host, or with a whole folder such as /orders/",
            )
        return location

    return render_guarded


def _filled(headers: Mapping[str, Value]) -> dict[str, str]:
    # Only the author's own line breaks get this far, such as the one that ends a YAML block.
    joined = {name: " ".join(as_text(value).splitlines()) for name, value in headers.items()}
    return {name: value for name, value in joined.items() if value}


def _status(value: Value, usual: int) -> int:
    if not (text := as_text(value)):
        return usual
    if not _STATUS.fullmatch(text):
        raise PipoError("config", f"{quoted(text)} is not a status", hint="give 200 to 599")
    return int(text)
