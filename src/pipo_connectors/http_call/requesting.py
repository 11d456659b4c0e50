"""The `form` and `auth` settings of any outgoing request, with their grants and problems.

Manifests import this, so what sends a request is apart, in `requester`.
"""

from collections.abc import Iterator
from typing import Annotated, Any, Protocol

import attrs

from pipo_connectors.guards.contents import requiring
from pipo_connectors.http_call.requests import compile_request, secret_problems, url_problems
from pipo_connectors.manifest import Grant
from pipo_connectors.setting_types import Text
from pipo_lang.expressions.closures import Compiled
from pipo_lang.expressions.syntax import Parse
from pipo_lang.model.catalog import Problem
from pipo_lang.model.fields import SECRET, AuthorText
from pipo_lang.values import Value

__all__ = [
    "WITHOUT_BODY",
    "Auth",
    "Form",
    "compile_sent",
    "request_grants",
    "request_problems",
]

WITHOUT_BODY = ("GET", "DELETE")

_FIXED = AuthorText("write it out, or read it from env or secrets")


@attrs.frozen(kw_only=True)
class Basic:
    username: Annotated[str, "The user name."]
    password: Annotated[str, "The password.", SECRET] = ""


@attrs.frozen(kw_only=True)
class OAuth2:
    token_url: Annotated[Text, "The token endpoint.", _FIXED]
    client_id: Annotated[Text, "The client's id.", _FIXED]
    client_secret: Annotated[Text | None, "The client's secret.", _FIXED, SECRET] = None
    scope: Annotated[str | list[str] | None, "The scopes to ask for.", _FIXED] = None
    refresh_token: Annotated[
        Text | None,
        "Act for the user who granted this. Default: as the client itself.",
        _FIXED,
        SECRET,
    ] = None


@attrs.frozen(kw_only=True)
class Credentials:
    basic: Annotated[Basic | None, "HTTP Basic authentication."] = None
    oauth2: Annotated[OAuth2 | None, "A bearer token, which is fetched and renewed."] = None


Auth = Annotated[Credentials | None, "Either `basic` or `oauth2`."]
Form = Annotated[dict[str, Any] | str | None, "Fields to send URL-encoded, in place of `body`."]


class _Settings(Protocol):
    """May also have `method`, `body` and `form`."""

    @property
    def url(self) -> str: ...
    @property
    def headers(self) -> dict[str, str]: ...
    @property
    def auth(self) -> Credentials | None: ...


def request_grants(settings: _Settings) -> list[Grant]:
    oauth2 = settings.auth and settings.auth.oauth2
    return [Grant("call", settings.url), *([Grant("call", oauth2.token_url)] if oauth2 else [])]


def request_problems(settings: _Settings) -> Iterator[Problem]:
    body, form = getattr(settings, "body", None), getattr(settings, "form", None)
    yield from secret_problems(
        settings.url, settings.headers, body, form, has_auth=settings.auth is not None
    )
    if form is not None:
        yield from _form_problems(form, body, getattr(settings, "method", "GET"))
    if settings.auth:
        yield from _auth_problems(settings.auth, settings.headers)


def _form_problems(form: Value, body: Value, method: str) -> Iterator[Problem]:
    if body is not None:
        yield _clash("form", "a request has either 'form' or 'body'", "take one of them out")
    elif method in WITHOUT_BODY:
        yield _clash(
            "form", f"a {method} request sends no form", "set method: POST, or use the URL's query"
        )
    elif isinstance(form, str) and not (form.startswith("${") and form.endswith("}")):
        yield _clash("form", "'form' is text", "write its fields as a mapping, as in {name: value}")


def _auth_problems(auth: Credentials, headers: dict[str, str]) -> Iterator[Problem]:
    if (auth.basic is None) == (auth.oauth2 is None):
        yield _clash("auth", "'auth' takes either 'basic' or 'oauth2'", "set exactly one of them")
    elif "authorization" in map(str.lower, headers):
        yield _clash("auth", "'auth' sets the Authorization header", "take it out of 'headers'")
    if oauth2 := auth.oauth2:
        for problem in url_problems("token_url", oauth2.token_url):
            yield attrs.evolve(problem, path=("auth", "oauth2", "token_url"))
        if not (oauth2.client_secret or oauth2.refresh_token):
            yield _clash(
                "auth",
                "'oauth2' has nothing to prove who it is",
                "add 'client_secret', 'refresh_token' or both",
            )


def _clash(key: str, message: str, hint: str) -> Problem:
    return Problem(code="P002", message=message, hint=hint, path=(key,), at="key")


def compile_sent(block: dict[str, Value], parse: Parse) -> Compiled:
    """Like `compile_request`, but a `body` or `form` that was written must have a value."""
    render = compile_request(block, parse)
    if block.get("method") in WITHOUT_BODY:
        return render
    return requiring("form" if "form" in block else "body", block, render)
