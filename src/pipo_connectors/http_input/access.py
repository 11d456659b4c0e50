"""Who may send to an http input: tokens, signatures, and the guard for inputs with neither."""

import functools
import hmac
import re
from collections.abc import Callable

from pipo_connectors.capabilities.routes import Refusal, Request
from pipo_connectors.http_input.cors import Cors
from pipo_connectors.http_input.manifest import HttpInputSettings
from pipo_connectors.http_input.signatures import Verifier
from pipo_lang.errors import PipoError

__all__ = ["Access"]

_LOOPBACK_HOST = rb"(localhost\.?|127(\.\d{1,3}){3}|\[::1\])(:\d+)?"
_is_local = functools.lru_cache(maxsize=4)(re.compile(_LOOPBACK_HOST, re.IGNORECASE).fullmatch)
_LOCAL_ORIGIN = re.compile(rb"https?://" + _LOOPBACK_HOST, re.IGNORECASE)
_FORWARDING = frozenset(
    {b"forwarded", b"x-forwarded-for", b"x-forwarded-host", b"x-real-ip", b"x-pipo-remote"}
)


class Access:
    def __init__(
        self, settings: HttpInputSettings, cors: Cors | None, *, now: Callable[[], int]
    ) -> None:
        auth = settings.auth
        if auth and (missing := auth.lacks):
            raise PipoError(
                "invalid_pipeline",
                f"auth.{missing} is empty, which would admit everyone",
                hint="give the secret or variable that it names a value",
            )
        for problem in settings.kept_credentials():  # a variable may name the token's header
            raise PipoError("invalid_pipeline", problem.message, hint=problem.hint)
        self._cors = cors
        self._verifier = Verifier(auth.signature, now) if auth and auth.signature else None
        self._local_only = not auth and not settings.public
        self._hmac = auth.hmac if auth else None
        self._token_header = auth.header if auth else None
        self._token = (auth.equals or "").encode() if auth else b""

    def admit_head(self, request: Request) -> None:
        """Refuse what can be refused before the body is read."""
        if self._token_header:
            sent = request.headers.get(self._token_header.lower().encode(), b"")
            if not hmac.compare_digest(sent, self._token):
                raise Refusal(
                    401,
                    "the token is missing or wrong",
                    hint=f"send it in the {self._token_header} header",
                )
        elif self._local_only and (reason := _why_not_local(request, self._cors)):
            raise Refusal(
                403,
                f"this input has no auth, and {reason}",
                hint="add with.auth to the input, list a page's site in with.cors, "
                "or set `public: true` to admit everyone",
            )

    def admit_body(self, request: Request, body: bytes) -> None:
        if self._verifier:
            self._verifier.verify(request.headers, body)
        if not (signing := self._hmac):
            return
        sent = request.headers.get(signing.header.lower().encode(), b"").strip().lower()
        sent = sent.removeprefix(b"sha1=" if sent.startswith(b"sha1=") else b"sha256=")
        expected = hmac.digest(signing.secret.encode(), body, signing.algorithm).hex().encode()
        if not hmac.compare_digest(sent, expected):
            raise Refusal(
                401,
                "the signature is missing or wrong",
                hint=f"send the hex HMAC-{signing.algorithm.upper()} of the exact body "
                f"in the {signing.header} header",
            )


def _why_not_local(request: Request, cors: Cors | None) -> str | None:
    headers = request.headers
    if not request.peer.startswith(("127.", "::1")) or not _FORWARDING.isdisjoint(headers):
        return "the request came from another machine or through a proxy"
    # Only after that test: a program elsewhere can claim any Origin, though a browser cannot.
    if cors and cors.lists(request):
        return None
    # Any web page can make a browser post to this machine, directly or by rebinding its name.
    if b"origin" in headers and not _LOCAL_ORIGIN.fullmatch(headers[b"origin"]):
        return "the request came from a web page on another site"
    if b"host" in headers and not _is_local(headers[b"host"]):
        return "the request's Host is not this machine"
    return None
