"""How far a diagnostic reaches. The checker says only where it begins."""

import re
from collections.abc import Iterable, Iterator

from pipo_lang.assisting.sketch import Sketch, Span

__all__ = ["extents_from"]

_REST_OF_LINE = re.compile(r"(?:[ \t]*+\S)*+")


def extents_from(starts: Iterable[int], sketch: Sketch) -> Iterator[Span]:
    """For each, the key, scalar or brackets that begin there; else the rest of its line."""
    ends = dict(entry.brackets for entry in sketch.root.descendants() if entry.brackets)
    ends |= dict(token.outer for token in sketch.tokens)
    for start in starts:
        rest = _REST_OF_LINE.match(sketch.text, start)
        yield Span(start, ends.get(start, rest.end() if rest else start))
