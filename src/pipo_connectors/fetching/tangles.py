"""Refuse HTML whose unclosed tags would cost the parser minutes or gigabytes.

An HTML parser looks through all open elements for most new ones, and copies unclosed formatting
tags into every later block. Both costs are estimated from the tags alone, in one pass.
"""

import re
from collections import Counter, defaultdict

from pipo_connectors.formats.errors import FormatError

__all__ = ["refuse_tangles"]

_TAG = re.compile(r"<(/?)([a-zA-Z][^\s/<>]*+)([^<>]*+)>")
_NEVER_PILE_UP = re.compile(
    "a|area|base|body|br|col|d[dt]|embed|head|hr|html|img|input|li|link|meta|option|p|param"
    "|source|t[dhr]|track|wbr"
)
_FORMATTING = re.compile("b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u")
_USUAL_STYLES = 8
_MOST_STEPS = 2_000_000_000  # a few seconds
_MOST_COPIES = 300_000  # about 100 MB


def refuse_tangles(markup: str) -> None:
    unclosed: defaultdict[str, list[str]] = defaultdict(list)
    styles: Counter[str] = Counter()  # the parser itself limits identical ones
    depth = steps = copies = 0
    for tag in _TAG.finditer(markup):
        steps += depth
        copies += max(len(styles) - _USUAL_STYLES, 0)
        if steps > _MOST_STEPS or copies > _MOST_COPIES:
            raise FormatError(
                "it leaves too many tags unclosed", hint="exclude it, or poll it with parse: text"
            )
        name = tag[2].lower()
        if not tag[1] and not _NEVER_PILE_UP.fullmatch(name):
            depth += 1
            unclosed[name].append(style := tag[0] if _FORMATTING.fullmatch(name) else "")
            styles[style] += 1
        elif tag[1] and unclosed.get(name):
            depth -= 1
            styles[style := unclosed[name].pop()] -= 1
            if not styles[style]:
                del styles[style]
