"""Verify the signature schemes of well-known webhook senders. All are HMAC-SHA256."""

import base64
import hmac
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from pipo_connectors.capabilities.routes import Refusal
from pipo_connectors.http_input.manifest import Signature
from pipo_lang.errors import PipoError

__all__ = ["Verifier"]

Headers = Mapping[bytes, bytes]

_TOLERANCE_S = 300


class _Claim(NamedTuple):
    """What a request says of itself."""

    signatures: list[bytes]  # one that matches is enough
    preamble: bytes = b""  # signed before the body
    time: bytes | None = None  # in epoch seconds


class _Scheme(NamedTuple):
    header: str
    read: Callable[[Headers], _Claim]
    spell: Callable[[bytes], bytes]  # a digest, as the header holds it


def _github(headers: Headers) -> _Claim:
    return _Claim([headers.get(b"x-hub-signature-256", b"")])


def _shopify(headers: Headers) -> _Claim:
    return _Claim([headers.get(b"x-shopify-hmac-sha256", headers.get(b"shopify-hmac-sha256", b""))])


def _slack(headers: Headers) -> _Claim:
    time = headers.get(b"x-slack-request-timestamp", b"")
    return _Claim([headers.get(b"x-slack-signature", b"")], b"v0:%b:" % time, time)


def _stripe(headers: Headers) -> _Claim:
    items = [item.strip() for item in headers.get(b"stripe-signature", b"").split(b",")]
    time = next((item[2:] for item in items if item.startswith(b"t=")), b"")
    return _Claim(items, time + b".", time)


def _standard(headers: Headers) -> _Claim:
    # Svix, where the standard began, still sends the same three under its own name.
    prefix = b"webhook-" if b"webhook-signature" in headers else b"svix-"
    id, time, sent = (headers.get(prefix + end, b"") for end in (b"id", b"timestamp", b"signature"))
    return _Claim(sent.split(), b"%b.%b." % (id, time), time)


def _hex_after(label: bytes) -> Callable[[bytes], bytes]:
    return lambda digest: label + digest.hex().encode()


_SCHEMES = MappingProxyType(
    {
        "github": _Scheme("X-Hub-Signature-256", _github, _hex_after(b"sha256=")),
        "shopify": _Scheme("X-Shopify-Hmac-Sha256", _shopify, base64.b64encode),
        "slack": _Scheme("X-Slack-Signature", _slack, _hex_after(b"v0=")),
        "stripe": _Scheme("Stripe-Signature", _stripe, _hex_after(b"v1=")),
        "standard": _Scheme("webhook-signature", _standard, lambda d: b"v1," + base64.b64encode(d)),
    }
)


class Verifier:
    def __init__(self, signature: Signature, now: Callable[[], int]) -> None:
        self._scheme = _SCHEMES[signature.scheme]
        key_of = _standard_key if signature.scheme == "standard" else str.encode
        self._keys = [key_of(secret) for secret in signature.secrets]
        self._now = now

    def verify(self, headers: Headers, body: bytes) -> None:
        claim = self._scheme.read(headers)
        if not any(self._is_signed(claim, body, key) for key in self._keys):
            raise Refusal(
                401,
                f"the signature in {self._scheme.header} is missing or wrong",
                hint="use the same secret as the sender, and pass the body on unchanged",
            )
        if claim.time is not None and not self._is_recent(claim.time):
            raise Refusal(
                401,
                "the signature is right, but its time is not within 5 minutes of now",
                hint="sign each attempt afresh, and check the clocks of both machines",
            )

    def _is_signed(self, claim: _Claim, body: bytes, key: bytes) -> bool:
        signing = hmac.new(key, claim.preamble, "sha256")
        signing.update(body)
        expected = self._scheme.spell(signing.digest())
        return any(hmac.compare_digest(sent, expected) for sent in claim.signatures)

    def _is_recent(self, time: bytes) -> bool:
        is_number = time.isdigit() and len(time) < 20
        return is_number and abs(self._now() // 1000 - int(time)) <= _TOLERANCE_S


def _standard_key(secret: str) -> bytes:
    encoded = secret.strip().removeprefix("whsec_").rstrip("=")
    try:
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        key = b""
    if not key:
        raise PipoError(
            "config",
            "auth.signature.secret is not a Standard Webhooks secret",
            hint="copy it whole from the sender: whsec_ and then base64",
        )
    return key
