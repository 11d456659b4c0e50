"""Answer a sender's set-up request, which makes no packet."""

from pipo_connectors.capabilities.expressions import Expressions
from pipo_connectors.capabilities.routes import PLAIN_TEXT, Refusal, Reply
from pipo_connectors.http_input.manifest import Handshake
from pipo_lang.errors import PipoError
from pipo_lang.expressions.closures import compile_expression
from pipo_lang.templates import compile_template
from pipo_lang.values import Value, as_text, is_truthy

__all__ = ["Greeter"]


class Greeter:
    def __init__(self, handshake: Handshake, expressions: Expressions) -> None:
        self._when = compile_expression(expressions.parse(handshake.when))
        self._respond = compile_template(handshake.respond, expressions.parse)
        self._scope = expressions.scope

    def answer(self, data: Value, meta: Value) -> Reply | None:
        """None for any other request."""
        scope = self._scope(data=data, meta=meta)
        try:
            if not is_truthy(self._when(scope)):
                return None
        except PipoError:
            return None  # an ordinary event often lacks the fields that `when` reads
        try:
            return Reply(200, as_text(self._respond(scope)), type=PLAIN_TEXT)
        except PipoError as error:
            message = f"handshake.respond failed: {error.message}"
            raise Refusal(400, message, hint=error.hint) from None
