"""The names that may stand at a point of an expression, bare or in a template."""

import re
from collections.abc import Iterator
from contextlib import suppress

from pipo_lang.assisting.glossary import VARIABLES
from pipo_lang.assisting.meanings import Meaning
from pipo_lang.assisting.probing import site_at
from pipo_lang.assisting.sketch import Sketch, Span, Token
from pipo_lang.assisting.surroundings import Surroundings
from pipo_lang.assisting.variables import fields_of
from pipo_lang.errors import ExpressionError
from pipo_lang.expressions.functions import FUNCTIONS
from pipo_lang.templates import Slot, split

__all__ = ["name_around", "names_at"]

_REACH = 300  # characters of one chain of fields
_MOST_OPEN_BRACES = 4
_LINK = re.compile(r"""\??\.(\w+)|\[\s*(?:'([^']*)'|"([^"]*)"|[^\[\]'"]*)\s*\]""")
_CHAIN = re.compile(rf"(?<![\w.\])])([A-Za-z_]\w*)((?:{_LINK.pattern})*)\??\.$")
_NAME = re.compile(r"\w*")


def name_around(text: str, offset: int) -> Span:
    before = _NAME.match(text[max(offset - _REACH, 0) : offset][::-1])
    after = _NAME.match(text, offset)
    assert before
    assert after
    return Span(offset - before.end(), after.end())


def names_at(offset: int, token: Token, sketch: Sketch, around: Surroundings) -> Iterator[Meaning]:
    """For a name that begins at `offset`. Nothing in literal text."""
    site = site_at(token.path, sketch.definition, around.catalog)
    if not site or offset < token.inner.start:
        return
    before = _unescaped(sketch.text[token.inner.start : offset], token.quote)
    source = _open_slot("${" + before if site.form == "expression" else before)
    if source is None:
        return
    if not source.endswith("."):
        for name in site.variables:
            yield Meaning(name, "variable", "", VARIABLES.get(name, ""))
        for name, function in FUNCTIONS.items():
            yield Meaning(name, "helper", function.signature, function.description)
    elif (found := _CHAIN.search(source[-_REACH:])) and found[1] in site.variables:
        links = (link[1] or link[2] or link[3] or 0 for link in _LINK.finditer(found[2]))
        fields = fields_of([found[1], *links], token.path, sketch.definition, around)
        for name, shape in fields.items():
            yield Meaning(name, "field", shape.type, shape.description)


def _unescaped(text: str, quote: str) -> str:
    if quote == '"':
        return re.sub(r'\\(["\\])', r"\1", text)
    return text.replace("''", "'") if quote else text


def _open_slot(template: str) -> str | None:
    """The start of the expression in which `template` breaks off, unless it does so in a string."""
    for braces in range(_MOST_OPEN_BRACES + 1):
        with suppress(ExpressionError):
            parts = split(template + "}" * braces)
            if braces and isinstance(last := parts[-1], Slot):
                return last.source[: len(last.source) - braces + 1]
            return None
    return None
