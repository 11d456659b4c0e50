"""Make a request within a grant, and follow those redirects that are safe to follow."""

import functools
from collections.abc import Sequence

import httpx
import trio

from pipo_connectors.capabilities.web.clients import Clients
from pipo_connectors.capabilities.web.exchange import exchange, headers_for
from pipo_connectors.capabilities.web.messages import Answer, Request
from pipo_connectors.capabilities.web.origins import Origins, origin_of, web_url
from pipo_connectors.failures import StepError
from pipo_lang.wording import clipped

__all__ = ["Web"]

_MOST_REDIRECTS = 10
_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_KEEPING_THE_METHOD = frozenset({307, 308})


class Web:
    def __init__(self, clients: Clients, origins: Sequence[str]) -> None:
        self._clients = clients
        self._origins = Origins(origins)
        self._located = functools.lru_cache(maxsize=1)(self._locate)  # most steps have one URL

    async def fetch(self, request: Request) -> Answer:
        """Give the last answer, whatever its status, or raise `StepError`."""
        url = self._located(request.url)
        headers = headers_for(request, url)
        deadline = trio.current_time() + request.timeout
        hops = 0
        while True:
            answer = await exchange(self._clients, request, url, headers, deadline)
            if answer.is_success or answer.status not in _REDIRECTS:
                return answer
            location = answer.headers.get("location")
            target = web_url(location, base=url) if location else None
            if not target:
                answer.unfollowed = "it redirects, but not to an http or https URL; check with.url"
                return answer
            if objection := self._objection(answer, url, target, hops=hops):
                answer.unfollowed = objection
                return answer
            if origin_of(target) != origin_of(url):
                headers = {}  # for good: the other origin would choose where they went next
            url, hops = target, hops + 1

    def _locate(self, text: str) -> httpx.URL:
        url = web_url(text)
        # Where a URL is not understood, nobody can say which part of it is a password.
        named = "the URL" if "@" in text else f"the URL '{clipped(text, 500)}'"
        if not url:
            raise StepError(
                "encode",
                f"{named} is not an http or https address" if text else "the URL is empty",
                hint="check with.url and the values that it reads",
            )
        if origin_of(url) not in self._origins:
            raise StepError(
                "breach",
                f"{named} is outside what this step may call",
                hint="see `pipo effects`; a user name or password in a URL must be percent-encoded",
            )
        return url

    def _objection(
        self, answer: Answer, url: httpx.URL, target: httpx.URL, *, hops: int
    ) -> str | None:
        method, origin = answer.request.method, origin_of(target)
        if method != "GET" and answer.status not in _KEEPING_THE_METHOD:
            return (
                f"this redirect would turn the {method} into a GET; put the new address in "
                f"with.url, or list {answer.status} in with.success if it means that all went well"
            )
        is_allowed = origin in self._origins if method == "GET" else origin == origin_of(url)
        if not is_allowed or (url.scheme, target.scheme) == ("https", "http"):
            return f"it redirects to {origin}; if you trust that address, put it in with.url"
        if hops == _MOST_REDIRECTS:
            return f"it redirects more than {_MOST_REDIRECTS} times; check with.url"
        return None
