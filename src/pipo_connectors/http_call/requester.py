"""Turn rendered settings into a request, and send it with their `auth`."""

from collections.abc import Callable
from typing import Protocol

from pipo_connectors.capabilities.web import Answer, Request, Web
from pipo_connectors.capabilities.web.origins import origin_of, web_url
from pipo_connectors.failures import StepError
from pipo_connectors.http_call.contents import (
    basic_authorization,
    encode_body,
    encode_form,
    headers_in,
)
from pipo_connectors.http_call.logins import Logins
from pipo_connectors.http_call.requesting import WITHOUT_BODY
from pipo_connectors.http_call.statuses import statuses_in
from pipo_lang.values import Value, as_text, duration_ms, size_in_bytes

__all__ = ["Logins", "Requester"]


class _Limited(Protocol):
    @property
    def timeout(self) -> str: ...
    @property
    def max_body(self) -> int | str: ...


class Requester:
    """A step that was granted a call is handed `web` and `logins`."""

    def __init__(self, limits: _Limited, web: Web, logins: Logins) -> None:
        self._timeout = duration_ms(limits.timeout) / 1000
        self._max_body = size_in_bytes(limits.max_body)
        self._web = web
        self._logins = logins

    async def send(
        self,
        method: str,
        rendered: dict[str, Value],
        url: str | None = None,
        *,
        wants_body: Callable[[Answer], bool] | None = None,
    ) -> Answer:
        """Give the answer, whatever its status, or raise `StepError`.

        It reads `url`, `headers`, `body`, `form`, `auth` and `success` from `rendered`. Another
        `url`, such as a next page, gets the headers, body and auth only if it has the same origin.
        """
        own = as_text(rendered.get("url"))
        if url is not None and not _share_origin(own, url):
            method, rendered = "GET", {"success": rendered.get("success")}
        headers, body = headers_in(rendered), None
        if method not in WITHOUT_BODY and ("form" in rendered or "body" in rendered):
            body, content_type = (
                encode_form(rendered["form"])
                if "form" in rendered
                else encode_body(rendered["body"])
            )
            headers.setdefault("content-type", content_type)
        request = Request(
            method=method,
            url=own if url is None else url,
            headers=headers,
            body=body,
            success=statuses_in(rendered.get("success")),
            timeout=self._timeout,
            max_body=self._max_body,
            wants_body=wants_body,
        )
        if auth := rendered.get("auth"):
            if "oauth2" in auth:
                return await self._logins.fetch(self._web, request, auth["oauth2"])
            headers["authorization"] = _basic(auth["basic"])
        return await self._web.fetch(request)


def _basic(credentials: dict[str, Value]) -> str:
    username = as_text(credentials.get("username"))
    if ":" in username:  # what follows it would be taken for the password
        raise StepError(
            "encode",
            "auth.basic.username holds a colon",
            hint="put the password in auth.basic.password",
        )
    return basic_authorization(username, as_text(credentials.get("password")))


def _share_origin(one: str, other: str) -> bool:
    first, second = web_url(one), web_url(other)
    return bool(first and second and origin_of(first) == origin_of(second))
