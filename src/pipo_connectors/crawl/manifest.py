"""The `crawl` input."""

from collections.abc import Iterator
from typing import Annotated, Literal

import attrs

from pipo_connectors.http_call.requesting import Auth, Credentials, request_grants, request_problems
from pipo_connectors.http_call.requests import url_problems
from pipo_connectors.manifest import Grant, Manifest
from pipo_connectors.setting_types import Headers, LargestAnswer
from pipo_connectors.timing import Timed, timing_problems
from pipo_lang.errors import ExpressionError
from pipo_lang.expressions.patterns import searcher
from pipo_lang.model.catalog import Problem
from pipo_lang.model.fields import Duration, Limits, PositiveInt

__all__ = ["CRAWL", "CrawlSettings", "listed"]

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
    auth: Auth = None
    timeout: Annotated[Duration, "The limit for one request."] = "30s"
    max_body: LargestAnswer = "25MiB"
    emit: Annotated[Literal["changed", "all"], "Which pages are sent."] = "changed"
    remember: Annotated[PositiveInt, "How many pages are kept, to tell what changed."] = 10_000
    robots: Annotated[bool, "Obey robots.txt."] = True


@attrs.frozen
class _Request:
    url: str
    headers: dict[str, str]
    auth: Credentials | None


def listed(urls: str | list[str] | None) -> list[str]:
    return [urls] if isinstance(urls, str) else urls or []


def _first_request(settings: CrawlSettings) -> _Request:
    return _Request(listed(settings.start)[0], settings.headers, settings.auth)


def _problems(settings: CrawlSettings) -> Iterator[Problem]:
    yield from timing_problems(settings)
    yield from url_problems("start", settings.start)
    if settings.within is not None:
        yield from url_problems("within", settings.within)
    yield from request_problems(_first_request(settings))
    for index, pattern in enumerate(settings.exclude):
        try:
            if "${" not in pattern:
                searcher(pattern)
        except ExpressionError as error:
            yield Problem(
                code="P002", message=error.message, hint=error.hint, path=("exclude", index)
            )


def _grants(settings: CrawlSettings) -> list[Grant]:
    others = [*listed(settings.start)[1:], *listed(settings.within)]
    return [*request_grants(_first_request(settings)), *(Grant("call", url) for url in others)]


CRAWL = Manifest(
    settings=CrawlSettings,
    starter={"start": "https://example.invalid/", "every": "1d"},
    problems=_problems,
    grants=_grants,
    implementation="pipo_connectors.crawl.input:Crawl",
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
