"""Which topics can be published or subscribed to, and which topics a filter takes."""

import re
from itertools import zip_longest

from pipo_connectors.failures import StepError
from pipo_lang.expressions.closures import Compiled, Scope
from pipo_lang.expressions.syntax import Parse
from pipo_lang.templates import compile_pieces
from pipo_lang.wording import quoted

__all__ = ["compile_topic", "filter_fault", "overlap", "topic_fault", "unshared"]

_MOST_BYTES = 65_535
# A broker answers these by closing the connection, which would fail other packets too.
_NONCHARACTERS = "".join(chr(plane << 16 | end) for plane in range(17) for end in (0xFFFE, 0xFFFF))
_FORBIDDEN = re.compile(f"[\0-\x1f\x7f-\x9f\ufdd0-\ufdef{_NONCHARACTERS}]")
_SHARED = re.compile(r"\$share/[^/+#]+/")
_FILTER = re.compile(r"((\+|[^/+#]*)/)*+(\+|#|[^/+#]*)")


def topic_fault(topic: str) -> str | None:
    return "holds the wildcard + or #" if "+" in topic or "#" in topic else _fault(topic)


def filter_fault(filter: str) -> str | None:
    if not _FILTER.fullmatch(filter):
        return "has a wildcard that is not a whole level, or a # before its end"
    return _fault(unshared(filter))


def _fault(text: str) -> str | None:
    if not text:
        return "is empty"
    if _FORBIDDEN.search(text):
        return "holds a control character"
    return "is longer than 65,535 bytes" if len(text.encode()) > _MOST_BYTES else None


def unshared(filter: str) -> str:
    """Without the group of a shared subscription."""
    return filter[shared.end() :] if (shared := _SHARED.match(filter)) else filter


def overlap(one: str, other: str) -> bool:
    """Whether some topic fits both. A topic is a filter that only itself fits."""
    if one.startswith("$") != other.startswith("$"):  # no wildcard stands for a leading $
        return False
    for levels in zip_longest(one.split("/"), other.split("/")):
        if "#" in levels:
            return True
        if None in levels or not (levels[0] == levels[1] or "+" in levels):
            return False
    return True


def compile_topic(template: str, parse: Parse) -> Compiled:
    render = compile_pieces(template, parse)

    def render_guarded(scope: Scope) -> str:
        pieces = render(scope)
        topic = "".join(piece.text for piece in pieces)
        fault = topic_fault(topic)
        if topic.startswith("$") and next(piece for piece in pieces if piece.text).from_packet:
            fault = "gets a leading $ from packet data, and such topics are the broker's own"
        if fault:
            raise StepError(
                "breach" if any(piece.from_packet for piece in pieces) else "encode",
                f"the topic {quoted(topic)} {fault}",
                hint="check what with.topic reads, or reject such packets with a validate rule",
            )
        return topic

    return render_guarded
