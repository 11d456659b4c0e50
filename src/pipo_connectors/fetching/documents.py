"""An answer's body as text. A bad byte becomes U+FFFD, since nobody here can mend the document."""

from contextlib import suppress

import webencodings  # type: ignore[import-untyped]

from pipo_connectors.capabilities.web import Answer
from pipo_connectors.formats.errors import FormatError
from pipo_connectors.formats.forms import charset_of
from pipo_connectors.formats.text import decode_text

__all__ = ["document_text", "media_type_of"]

_DECLARATION_BYTES = 2048


def media_type_of(answer: Answer) -> str:
    return answer.headers.get("content-type", "").partition(";")[0].strip().lower()


def document_text(answer: Answer, *, is_markup: bool = False, default: str = "") -> str:
    """A byte-order mark decides, then the header, then what the markup says of itself."""
    named = [charset_of(answer.headers.get("content-type", ""))]
    if is_markup:
        named.append(_declared(answer.body))
    known = [name for name in named if name and webencodings.lookup(name)]
    for encoding in known or [default]:
        with suppress(FormatError):
            return decode_text(answer.body, encoding=encoding)
    text: str = webencodings.decode(answer.body, known[0] if known else "utf-8")[0]
    return text


def _declared(body: bytes) -> str | None:
    from bs4.dammit import EncodingDetector

    head = body[:_DECLARATION_BYTES]
    name = EncodingDetector.find_declared_encoding(head, is_html=True)
    # What could be read as ASCII is not UTF-16, whatever it says.
    return "utf-8" if name and name.startswith("utf-16") else name
