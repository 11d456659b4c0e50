"""Render request headers so that packet data cannot end one and begin another."""

import re

from pipo_connectors.failures import StepError
from pipo_lang.expressions.closures import Compiled, Scope
from pipo_lang.expressions.syntax import Parse
from pipo_lang.templates import compile_template, holds_packet_data
from pipo_lang.values import Value, as_text
from pipo_lang.wording import quoted

__all__ = ["compile_headers", "without_controls"]

_CONTROL_BUT_TAB = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]")


def compile_headers(headers: dict[str, str], parse: Parse) -> Compiled:
    render = compile_template(headers, parse)
    exposed = [name for name, template in headers.items() if holds_packet_data(template, parse)]

    def render_guarded(scope: Scope) -> Value:
        rendered = render(scope)
        for name in exposed:
            if _CONTROL_BUT_TAB.search(as_text(rendered.get(name))):
                raise StepError(
                    "breach",
                    f"the header {quoted(name)} would hold a line break or a control character",
                    hint="send such text in the body, or encode it with json()",
                )
        return rendered

    return render_guarded


def without_controls(text: str) -> str:
    """For a header that must be sent whatever it holds: a line break becomes `\\n`, and so on."""
    return _CONTROL_BUT_TAB.sub(lambda found: ascii(found[0])[1:-1], text)
