"""The settings of the `http` input."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

import attrs

from pipo_connectors.http_input.credentials import is_credential
from pipo_connectors.manifest import Grant, Manifest
from pipo_connectors.setting_types import Delimiter, Method, Text
from pipo_lang.model.catalog import Problem
from pipo_lang.model.fields import SECRET, Duration, Evaluated, Limits, Shape, Size
from pipo_lang.wording import quoted

__all__ = [
    "HTTP_INPUT",
    "ORIGIN",
    "Auth",
    "Handshake",
    "HttpInputSettings",
    "ReplySettings",
    "Signature",
]

ORIGIN = r"\*|[A-Za-z][A-Za-z0-9+.-]*://([A-Za-z0-9._-]+|\[[0-9A-Fa-f:]+\])(:[0-9]+)?/?"
_FRAMING_HEADERS = ("connection", "content-length", "transfer-encoding")

HeaderName = Annotated[str, Shape(r"^[A-Za-z0-9_.-]+$", "a header's name, such as X-GitHub-Event")]
QueryName = Annotated[str, Shape(r"^[^{}=&]+$", "a parameter's name, with no template")]
Origin = Annotated[
    str, Shape(rf"^({ORIGIN})$|\$\{{", "an origin with no path, such as https://shop.example, or *")
]
Status = (
    Annotated[int, Limits(minimum=200, maximum=599)]
    | Annotated[str, Shape(r"\$\{", "a template that gives a status")]
)


@attrs.frozen(kw_only=True)
class Hmac:
    """A header must hold the hex HMAC of the body, as it was sent."""

    header: Annotated[Text, "The header that holds the signature."]
    secret: Annotated[Text, "The signing key.", SECRET]
    algorithm: Annotated[Literal["sha256", "sha1"], "The hash."] = "sha256"


@attrs.frozen(kw_only=True)
class Signature:
    """The request must be signed in the way of a well-known sender."""

    scheme: Annotated[
        Literal["github", "stripe", "slack", "shopify", "standard"],
        "Whose way. `standard` is Standard Webhooks.",
    ]
    secret: Annotated[
        Text | Annotated[list[Text], Limits(minItems=1)],
        "The signing secret, or a list of them while one replaces another.",
        SECRET,
    ]

    @property
    def secrets(self) -> list[str]:
        return self.secret if isinstance(self.secret, list) else [self.secret]


@attrs.frozen(kw_only=True)
class Auth:
    """A token, a signature, or both."""

    header: Annotated[Text | None, "The header that holds the token."] = None
    equals: Annotated[Text | None, "The token.", SECRET] = None
    hmac: Hmac | None = None
    signature: Signature | None = None

    @property
    def lacks(self) -> str | None:
        """The setting without which this would guard nothing."""
        if self.hmac and not (self.hmac.header and self.hmac.secret):
            return "hmac.secret" if self.hmac.header else "hmac.header"
        if self.signature and not all(secret.strip() for secret in self.signature.secrets):
            return "signature.secret"
        if (self.hmac or self.signature) and self.header is None and self.equals is None:
            return None
        if not self.header:
            return "header"
        return None if self.equals else "equals"


@attrs.frozen(kw_only=True)
class Handshake:
    """Answer a sender's set-up request with 200 and plain text, and make no packet."""

    when: Annotated[Text, "True of a set-up request.", Evaluated("data meta", bare=True)]
    respond: Annotated[str, "The answer.", Evaluated("data meta")] = ""


@attrs.frozen(kw_only=True)
class ReplySettings:
    """Your own answer to a request that succeeds. `result` is the usual one."""

    status: Annotated[Status | None, "The status. Default: the usual one."] = None
    headers: Annotated[dict[HeaderName, str], "The answer's headers."] = attrs.Factory(dict)
    body: Annotated[Any, "Text is sent as it is, and anything else as JSON."] = None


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
    cors: Annotated[list[Origin], "Sites whose pages may send from a browser."] = attrs.Factory(
        list
    )
    headers: Annotated[list[HeaderName], "Headers to keep in `meta.headers`."] = attrs.Factory(list)
    query: Annotated[list[QueryName], "Parameters to keep in `meta.query`."] = attrs.Factory(list)
    handshake: Handshake | None = None
    reply: Annotated[ReplySettings | None, Evaluated("data meta result")] = None
    respond: Annotated[
        Literal["accepted", "delivered"], "Answer once the packet is journaled, or once it settles."
    ] = "accepted"
    timeout: Annotated[Duration, "How long `respond: delivered` waits."] = "30s"
    max_body: Annotated[Size, "The largest body, also once unzipped."] = "25MiB"
    encoding: Annotated[Text | None, "The encoding of text, CSV and ndjson bodies."] = None
    delimiter: Annotated[Delimiter | None, "What separates CSV cells."] = None
    header: Annotated[Text | None, "The name of a CSV table's first column."] = None

    def kept_credentials(self) -> Iterator[Problem]:
        auth = self.auth or Auth()
        own = {name.lower() for name in (auth.header, auth.hmac and auth.hmac.header) if name}
        for field, names in (("headers", self.headers), ("query", self.query)):
            for index, name in enumerate(names):
                if is_credential(name) or (field == "headers" and name.lower() in own):
                    yield Problem(
                        code="P083",
                        message=f"{quoted(name)} holds a credential, which is never stored",
                        hint=f"remove it from '{field}'; to require a credential, use with.auth",
                        path=(field, index),
                    )


def _problems(settings: HttpInputSettings) -> Iterator[Problem]:
    if settings.auth and (missing := settings.auth.lacks):
        yield Problem(
            code="P002",
            message=f"auth needs '{missing}'",
            hint="write auth: {header: X-Token, equals: '${secrets.token}'}, "
            "or use auth.signature or auth.hmac",
            path=("auth",),
        )
    yield from settings.kept_credentials()
    for name in settings.reply.headers if settings.reply else ():
        if name.lower() in _FRAMING_HEADERS:
            yield Problem(
                code="P002",
                message=f"a reply cannot set {quoted(name)}",
                hint="remove it; Pipo sets it",
                path=("reply", "headers", name),
                at="key",
            )


HTTP_INPUT = Manifest(
    settings=HttpInputSettings,
    problems=_problems,
    grants=lambda settings: [Grant("listen", str(settings.listen or ""))],
    implementation="pipo_connectors.http_input.input:HttpInput",
)
