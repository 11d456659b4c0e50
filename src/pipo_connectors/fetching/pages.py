"""An HTML page as a value: its title, its visible text and its links. Reading blocks."""

from collections.abc import Iterator

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError

from pipo_connectors.capabilities.web import Answer
from pipo_connectors.fetching.addresses import address_of
from pipo_connectors.fetching.documents import document_text
from pipo_connectors.fetching.repeats import refuse_repeats
from pipo_connectors.fetching.tangles import refuse_tangles
from pipo_connectors.formats.errors import FormatError
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_lang.wording import quoted

__all__ = ["read_page", "require_selector"]

_UNSEEN = frozenset({"head", "iframe", "noscript", "object", "script", "style", "svg", "template"})
_BLOCKS = frozenset(
    """address article aside blockquote br caption dd details dialog div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol option p pre
    section summary table td th tr ul""".split()  # noqa: SIM905
)
_BREAK = "\0"  # the parser lets none through
_MOST_LINKS = 50_000
_LARGEST_SELECTION = 1 << 26  # matches that lie within each other repeat their content


def require_selector(selector: str) -> None:
    try:
        LexborHTMLParser("").css(selector)
    except SelectolaxError:
        raise PipoError(
            "config",
            f"with.select is not a CSS selector: {quoted(selector)}",
            hint="write one such as 'main article' or '#price', in quotes",
        ) from None


def read_page(answer: Answer, select: str | None) -> dict[str, Value]:
    markup = document_text(answer, is_markup=True)
    refuse_tangles(markup)
    # The parser's events take quadratic time over a long <select>.
    page = LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)
    url = address_of(answer.url) or answer.url
    title = page.css_first("title:not(svg title)")
    parts = list(dict.fromkeys(page.css("body" if select is None else select)))
    html = None if select is None else "\n".join(_markup_of(parts))
    return {
        "url": url,
        "status": answer.status,
        "title": " ".join(title.text().split()) if title else "",
        "text": "\n\n".join(filter(None, map(_visible_text, parts))),
        "links": _links(page, url),
        "html": html,
    }


def _markup_of(parts: list[LexborNode]) -> Iterator[str]:
    size = 0
    for part in parts:
        size += len(html := part.html or "")
        if size > _LARGEST_SELECTION:
            raise FormatError("with.select matches too much of it", hint="narrow the selector")
        yield html


def _visible_text(root: LexborNode) -> str:
    """Without recursion, since pages nest deeper than Python does."""
    pieces: list[str] = []
    waiting = [(root.iter(include_text=True), "")]
    while waiting:
        node = next(waiting[-1][0], None)
        if node is None:
            pieces.append(waiting.pop()[1])
        elif node.is_text_node:
            pieces.append(node.text_content or "")
        elif node.is_element_node and node.tag not in _UNSEEN:
            pieces.append(edge := _BREAK if node.tag in _BLOCKS else "")
            waiting.append((node.iter(include_text=True), edge))
    lines = (" ".join(line.split()) for line in "".join(pieces).split(_BREAK))
    return "\n".join(filter(None, lines))


def _links(page: LexborHTMLParser, url: str) -> list[str]:
    named = page.css_first("base[href]")
    base = (named and address_of(named.attrs.get("href") or "", base=url)) or url
    written = dict.fromkeys(link.attrs.get("href") or "" for link in page.css("a[href],area[href]"))
    taken = list(written)[:_MOST_LINKS]
    refuse_repeats("the base address of its links", len(base), times=len(taken))
    links = (address_of(link, base=base) for link in taken)
    return list(dict.fromkeys(filter(None, links)))
