"""The settings of the `http` input."""

from collections.abc import Iterator
from typing import Annotated, Literal

import attrs

from pipo_connectors.manifest import Grant, Manifest
from pipo_connectors.setting_types import Method, Text
from pipo_lang.model.catalog import Problem
from pipo_lang.model.fields import Duration, Limits, Shape, Size

__all__ = ["HTTP_INPUT", "Auth", "HttpInputSettings"]


@attrs.frozen(kw_only=True)
class Hmac:
    """A header must hold the hex HMAC of the body, as it was sent."""

    header: Annotated[Text, "The header that holds the signature."]
    secret: Annotated[Text, "The signing key."]
    algorithm: Annotated[Literal["sha256", "sha1"], "The hash."] = "sha256"


@attrs.frozen(kw_only=True)
class Auth:
    """A token, a signature, or both."""

    header: Annotated[Text | None, "The header that holds the token."] = None
    equals: Annotated[Text | None, "The token."] = None
    hmac: Hmac | None = None

    @property
    def lacks(self) -> str | None:
        """The setting without which this would guard nothing."""
        if self.hmac and not (self.hmac.header and self.hmac.secret):
            return "hmac.secret" if self.hmac.header else "hmac.header"
        if self.hmac and self.header is None and self.equals is None:
            return None
        if not self.header:
            return "header"
        return None if self.equals else "equals"


@attrs.frozen(kw_only=True)
class HttpInputSettings:
    """Receive HTTP requests at `/in/<pipeline><path>`."""

    path: Annotated[str, "The route's end.", Shape("^/", "a path that begins with /")] = "/"
    method: Annotated[Method, "The method."] = "POST"
    listen: Annotated[
        Annotated[int, Limits(minimum=1, maximum=65535)] | None, "The port on 127.0.0.1."
    ] = None
    auth: Auth | None = None
    public: Annotated[bool, "Without auth, also admit proxied and cross-site requests."] = False
    respond: Annotated[
        Literal["accepted", "delivered"], "Answer once the packet is journaled, or once it settles."
    ] = "accepted"
    timeout: Annotated[Duration, "How long `respond: delivered` waits."] = "30s"
    max_body: Annotated[Size, "The largest body, also once unzipped."] = "25MiB"
    encoding: Annotated[Text | None, "The encoding of text and CSV bodies."] = None
    delimiter: Annotated[
        Annotated[str, Shape(r'^[^"\r\n]$', "one character, such as ;")] | None,
        "What separates CSV cells.",
    ] = None
    header: Annotated[Text | None, "The name of a CSV table's first column."] = None


def _problems(settings: HttpInputSettings) -> Iterator[Problem]:
    if settings.auth and (missing := settings.auth.lacks):
        yield Problem(
            code="P002",
            message=f"auth needs '{missing}'",
            hint="write auth: {header: X-Token, equals: '${secrets.token}'}, or use auth.hmac",
            path=("auth",),
        )


HTTP_INPUT = Manifest(
    settings=HttpInputSettings,
    problems=_problems,
    grants=lambda settings: [Grant("listen", str(settings.listen or ""))],
    implementation="pipo_connectors.http_input.input:HttpInput",
)
