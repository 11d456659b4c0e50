"""Ask for one page: the first one conditionally, later ones by URL or by number."""

import attrs

from pipo_connectors.capabilities.expressions import Expressions
from pipo_connectors.capabilities.web import Answer
from pipo_connectors.failures import StepError
from pipo_connectors.fetching.addresses import address_of, login_in, origin_in
from pipo_connectors.fetching.credentials import auth_of
from pipo_connectors.http_call.requester import Requester
from pipo_connectors.http_call.statuses import statuses_in
from pipo_connectors.poll.manifest import POLL, PollSettings
from pipo_lang.templates import variables_read
from pipo_lang.values import Value, as_text

__all__ = ["Asking", "Place"]

_VALIDATORS = {"etag": "if-none-match", "last-modified": "if-modified-since"}
_LONGEST_TRAIL = 100


@attrs.frozen(kw_only=True)
class Place:
    """A page that is still to be read, and what the pages before it have left."""

    cursor: Value
    number: int = 1
    url: str | None = None  # None: the author's own, rendered for this number
    # Once another origin has had a say, it could choose where the credentials go.
    has_strayed: bool = False
    trail: list[str] = attrs.Factory(list)  # fingerprints of the addresses and pages so far

    def kept(self) -> Value:
        return attrs.asdict(attrs.evolve(self, trail=self.trail[-_LONGEST_TRAIL:]))


class Asking:
    def __init__(
        self, settings: PollSettings, requester: Requester, expressions: Expressions
    ) -> None:
        self._method = settings.method
        self._requester = requester
        self._scope = expressions.scope
        self._render = POLL.compile(attrs.asdict(settings, recurse=False), expressions.parse)
        self._auth = auth_of(settings.auth)
        self._success = [*(settings.success or ["2xx"]), 304]
        statuses_in(self._success)  # a mistake refuses the start
        read = variables_read(f"${{{settings.next}}}", expressions.parse) if settings.next else ()
        self._pages_by_header = "link" in read or "response" in read

    def validators_of(self, answer: Answer) -> dict[str, str]:
        # Other methods would be answered with 412. And a 304 vouches only for the body: it need
        # not carry a header that now names a next page.
        names = _VALIDATORS if answer.request.method == "GET" and not self._pages_by_header else {}
        return {sent: answer.headers[got] for got, sent in names.items() if got in answer.headers}

    def render(self, *, since: Value, number: int) -> dict[str, Value]:
        rendered: dict[str, Value] = self._render(self._scope(cursor=since, page=number))
        return rendered

    async def ask(
        self, rendered: dict[str, Value], place: Place, validators: dict[str, str]
    ) -> Answer:
        """Raises `StepError` unless it is a success or a 304."""
        request: dict[str, Value] = {"success": self._success}
        if not place.has_strayed:
            login = login_in(as_text(rendered.get("url")))
            headers = login | validators | rendered.get("headers", {})
            request |= rendered | {"headers": headers, "auth": self._auth}
        try:
            answer = await self._requester.send(self._method, request, place.url)
        except StepError as error:
            if place.url and error.type == "breach":
                message = f"with.next leads to {origin_in(place.url)}, which may not be called"
                hint = "if you trust that origin, list it in with.follow"
                raise StepError("breach", message, hint=hint) from None
            raise
        if not answer.is_success:
            raise answer.failure()
        return answer

    def has_strayed(self, rendered: dict[str, Value], answer: Answer) -> bool:
        own, reached = address_of(as_text(rendered.get("url"))), address_of(answer.url)
        return not (own and reached and origin_in(own) == origin_in(reached))
