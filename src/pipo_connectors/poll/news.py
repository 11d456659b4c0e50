"""Which elements of a page are to be sent."""

from pipo_connectors.capabilities.intake import Record
from pipo_connectors.fetching.seen import Seen, fingerprint_of, marks_for
from pipo_connectors.poll.manifest import PollSettings
from pipo_connectors.poll.pages import Element, Page

__all__ = ["news_in"]


def news_in(page: Page, seen: Seen, settings: PollSettings) -> list[Record]:
    emit = settings.emit or ("changed" if page.is_whole_answer or settings.cursor else "new")
    if emit == "all":
        return [Record(element.data, element.key) for element in page.elements]
    # Of a key that comes twice, the first counts. But a cursor moves past the second for good.
    takes_each_version = emit == "changed" and settings.cursor
    versions: dict[str, dict[str, Element]] = {}
    elements = []
    for element in page.elements:
        if takes_each_version or not (element.key in versions or seen.was_met(element.key)):
            of_key = versions.setdefault(element.key, {})
            if of_key.setdefault(element.fingerprint, element) is element:
                elements.append(element)

    fresh = {}
    for key, of_key in versions.items():
        *earlier, last = of_key
        fingerprint = fingerprint_of(list(of_key)) if earlier else last
        known = seen.meet(key)
        if known is None or (emit == "changed" and known != fingerprint):
            fresh[key] = {last: marks_for(key, fingerprint)}
    return [
        Record(data, key, fresh[key].get(fingerprint))
        for key, fingerprint, data in elements
        if key in fresh
    ]
