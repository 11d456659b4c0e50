"""What makes a source or a page the same as before: its `env` and its host, but no secret."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from pipo_connectors.capabilities.expressions import Expressions
from pipo_connectors.fetching.addresses import address_of, origin_in
from pipo_lang.errors import PipoError
from pipo_lang.expressions.closures import NOW, compile_expression
from pipo_lang.templates import Slot, Text, split, variables_read
from pipo_lang.values import as_text

__all__ = ["secret_remover", "target_of"]


def target_of(written: Sequence[str], rendered: Sequence[str], expressions: Expressions) -> str:
    """Names the position that is kept for these URLs."""
    urls = {"".join(_lasting(part, expressions) for part in split(url)) for url in written}
    addresses = {url if "${" in url else address_of(url) or url for url in urls}
    origins = {origin_in(address) for address in map(address_of, rendered) if address}
    return " ".join([*sorted(addresses), *sorted(origins)])


def secret_remover(urls: Sequence[str], expressions: Expressions) -> Callable[[str], str]:
    """Puts its name for each secret that these URLs hold, however that is percent-encoded."""
    secrets = sorted(expressions.scope()["secrets"].items(), key=lambda each: -len(each[1]))
    patterns = {name: re.compile(_in_a_url(value)) for name, value in secrets if value}
    held = {name: each for name, each in patterns.items() if any(map(each.search, urls))}

    def remove(text: str) -> str:
        for name, pattern in held.items():
            text = f"${{secrets.{name}}}".join(pattern.split(text))
        return text

    return remove


def _lasting(part: Text | Slot, expressions: Expressions) -> str:
    if isinstance(part, Text):
        return part.text
    written = f"${{{part.source}}}"
    if "env" in variables_read(written, expressions.parse):
        scope = expressions.scope(cursor=None, page=1)
        scope = scope | {NOW: 0, "secrets": {name: name for name in scope["secrets"]}}
        with suppress(PipoError):
            return as_text(compile_expression(expressions.parse(part.source))(scope))
    return written


def _in_a_url(value: str) -> str:
    return "".join(f"(?:(?i:%{each.encode().hex('%')})|{re.escape(each)})" for each in value)
