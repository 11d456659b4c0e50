"""Tell the answer that was meant from a maintenance or login page, and a typo from no items."""

from pipo_connectors.capabilities.web import Answer
from pipo_connectors.poll.answers import Content
from pipo_connectors.poll.manifest import PollSettings
from pipo_lang.values import Value

__all__ = [
    "UNSTRUCTURED",
    "holds_a_list",
    "is_in_doubt",
    "refusal_of",
    "stands_for_nothing",
    "was_structured",
]

UNSTRUCTURED = ("html", "text")


def is_in_doubt(answer: Answer, content: Content, settings: PollSettings) -> bool:
    """A page or text, where the author has named neither that nor its status."""
    is_named = settings.parse != "auto" or settings.select is not None or answer.status >= 400
    return content.kind in UNSTRUCTURED and not is_named


def stands_for_nothing(kind_before: str | None, content: Content, settings: PollSettings) -> bool:
    """An empty body is an empty list where pages end so, and where nothing says otherwise yet."""
    is_blank = content.kind == "text" and content.data == "" and settings.parse == "auto"
    return bool(is_blank and settings.items and (settings.counts_pages or not kind_before))


def was_structured(kind_before: str | None, content: Content, settings: PollSettings) -> bool:
    """Whether the answers so far rule out this one. A lone whole answer may be anything."""
    if settings.counts_pages and not settings.items and content.data == "":
        return False
    is_listing = bool(settings.items or settings.cursor or settings.next)
    return kind_before == "feed" or (kind_before == "json" and is_listing)


def refusal_of(answer: Answer, content: Content) -> Exception:
    what = "an HTML page" if content.kind == "html" else "plain text"
    return answer.request.failure(
        "decode",
        f"answered {answer.status} with {what}, not with the list that was expected",
        hint="it is tried again later; if that answer is right, say in with.parse what it is",
    )


def holds_a_list(data: Value) -> bool:
    """One that is not empty, at any depth."""
    waiting = [data]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            waiting += value.values()
        elif isinstance(value, list) and value:
            return True
    return False
