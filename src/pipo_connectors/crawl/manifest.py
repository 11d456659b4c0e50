"""The `crawl` input."""

from collections.abc import Iterator
from typing import Annotated, Literal

import attrs

from pipo_connectors.http_call.requests import url_problems
from pipo_connectors.manifest import Grant, Manifest
from pipo_connectors.setting_types import Headers, LargestAnswer
from pipo_connectors.timing import Timed, timing_problems
from pipo_lang.model.catalog import Problem
from pipo_lang.model.fields import Duration, Limits, PositiveInt

__all__ = ["CRAWL"]

Urls = str | Annotated[list[str], Limits(minItems=1)]


@attrs.frozen(kw_only=True)
class CrawlSettings(Timed):
    """Follow a site's links on a timetable, and send each HTML page."""

    start: Annotated[Urls, "Where each crawl begins."]
    within: Annotated[
        Urls | None, "Only URLs that begin so are followed. Default: the origins of `start`."
    ] = None
    exclude: Annotated[list[str], "Regular expressions for URLs to skip."] = attrs.Factory(list)
    depth: Annotated[int, "How many links from `start`.", Limits(minimum=0, maximum=100)] = 3
    max_pages: Annotated[
        int, "The most pages in one crawl.", Limits(minimum=1, maximum=100_000)
    ] = 500
    delay: Annotated[Duration, "The wait between requests."] = "1s"
    select: Annotated[str | None, "A CSS selector that narrows each page."] = None
    headers: Headers = attrs.Factory(dict)
    timeout: Annotated[Duration, "The limit for one request."] = "30s"
    max_body: LargestAnswer = "25MiB"
    emit: Annotated[Literal["changed", "all"], "Which pages are sent."] = "changed"
    remember: Annotated[PositiveInt, "How many pages are kept, to tell what changed."] = 10_000
    robots: Annotated[bool, "Obey robots.txt."] = True


def _problems(settings: CrawlSettings) -> Iterator[Problem]:
    yield from timing_problems(settings)
    yield from url_problems("start", settings.start)
    if settings.within is not None:
        yield from url_problems("within", settings.within)


def _grants(settings: CrawlSettings) -> list[Grant]:
    written = (settings.start, settings.within or [])
    return [
        Grant("call", url)
        for urls in written
        for url in ([urls] if isinstance(urls, str) else urls)
    ]


CRAWL = Manifest(
    settings=CrawlSettings,
    problems=_problems,
    grants=_grants,
    sample={
        "url": "https://example.com/guide/",
        "status": 200,
        "title": "Guide",
        "text": "Guide\nStart with the installation.",
        "links": ["https://example.com/guide/install"],
        "html": None,
        "depth": 0,
    },
)
