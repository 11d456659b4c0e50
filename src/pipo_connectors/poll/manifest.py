"""The `poll` input."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

import attrs

from pipo_connectors.http_call.requesting import Auth, Form, request_grants, request_problems
from pipo_connectors.http_call.requests import compile_request, url_problems
from pipo_connectors.manifest import Grant, Manifest
from pipo_connectors.setting_types import Headers, LargestAnswer, Method, Statuses, Text
from pipo_connectors.timing import Timed, timing_problems
from pipo_lang.errors import ExpressionError
from pipo_lang.expressions.closures import Compiled
from pipo_lang.expressions.syntax import Parse
from pipo_lang.model.catalog import Problem
from pipo_lang.model.fields import Duration, Evaluated, Limits, PositiveInt
from pipo_lang.templates import variables_read
from pipo_lang.values import Value

__all__ = ["POLL", "PollSettings"]

_PER_REQUEST = Evaluated("secrets cursor page")


@attrs.frozen(kw_only=True)
class PollSettings(Timed):
    """Fetch a URL on a timetable, and send what is new in the answer."""

    url: Annotated[str, "An http or https URL.", _PER_REQUEST]
    method: Annotated[Method, "The method."] = "GET"
    headers: Annotated[Headers, _PER_REQUEST] = attrs.Factory(dict)
    body: Annotated[Any, "Text as it is, anything else as JSON.", _PER_REQUEST] = None
    form: Annotated[Form, _PER_REQUEST] = None
    auth: Auth = None
    timeout: Annotated[Duration, "The limit for one request."] = "30s"
    success: Statuses = attrs.Factory(list)
    max_body: LargestAnswer = "25MiB"
    parse: Annotated[Literal["auto", "json", "text", "feed", "html"], "How it is read."] = "auto"
    select: Annotated[str | None, "A CSS selector that narrows an HTML page."] = None
    items: Annotated[
        Text | None,
        "The list whose elements become packets. Default: a feed's entries, or the whole answer.",
        Evaluated("data response cursor", bare=True),
    ] = None
    key: Annotated[
        Text | None,
        "What identifies an element. Default: an entry's id, the URL, or a hash of the element.",
        Evaluated("item data", bare=True),
    ] = None
    cursor: Annotated[
        Text | None,
        "The position to keep for the next fetch.",
        Evaluated("data items response cursor", bare=True),
    ] = None
    next: Annotated[
        Text | None,
        "The next page's URL. `link` is the one in the Link header. `page` alone counts `${page}` "
        "from 1 until a page is empty.",
        Evaluated("data response link page", bare=True),
    ] = None
    follow: Annotated[
        list[str], "Other origins that `next` and redirects may lead to, without headers or auth."
    ] = attrs.Factory(list)
    max_pages: Annotated[int, "The most pages in one fetch.", Limits(minimum=1, maximum=1000)] = 10
    emit: Annotated[
        Literal["new", "changed", "all"] | None,
        "Which elements are sent. Default: `changed` for a whole answer or with `cursor`, else "
        "`new`.",
    ] = None
    backfill: Annotated[bool, "Send what the first fetch finds."] = True
    remember: Annotated[PositiveInt, "How many keys are kept."] = 10_000

    @property
    def counts_pages(self) -> bool:
        return (self.next or "").strip() == "page"


def _problems(settings: PollSettings) -> Iterator[Problem]:
    yield from timing_problems(settings)
    yield from url_problems("url", settings.url)
    yield from url_problems("follow", settings.follow)
    yield from request_problems(settings)
    if settings.counts_pages and not _may_read_page(settings):
        yield Problem(
            code="P002",
            message="'next: page' counts ${page}, which this request does not use",
            hint="put it in the URL, as in ?page=${page}, or in the body",
            path=("next",),
        )
    if settings.select is not None and settings.parse not in ("html", "auto"):
        yield Problem(
            code="P065",
            message=f"'select' narrows an HTML page, and this answer is read as {settings.parse}",
            hint="set parse: html, or pick from the answer with 'items'",
            path=("select",),
            at="key",
        )


def _may_read_page(settings: PollSettings) -> bool:
    # Only the checker asks this, and a runner must not load the parser.
    from pipo_lang.expressions.parser import parse

    request = [settings.url, settings.headers, settings.body, settings.form]
    try:
        return "page" in variables_read(request, parse)
    except ExpressionError:
        return True  # the checker reports it as P040


def _grants(settings: PollSettings) -> list[Grant]:
    # `next` widens nothing: an answer could otherwise send the runner into its own network.
    return [*request_grants(settings), *(Grant("call", origin) for origin in settings.follow)]


def _compile_each_request(block: dict[str, Value], parse: Parse) -> Compiled:
    request: dict[str, Value] = {
        key: block[key] for key in ("url", "headers", "body", "form") if block.get(key) is not None
    }
    return compile_request(request, parse)


POLL = Manifest(
    settings=PollSettings,
    starter={"url": "https://example.invalid/<id>", "every": "5m"},
    problems=_problems,
    grants=_grants,
    compile=_compile_each_request,
    implementation="pipo_connectors.poll.input:Poll",
)
