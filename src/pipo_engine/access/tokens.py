"""Random secrets, and the digests that are kept in their place."""

import hashlib
import secrets
from collections.abc import Mapping

__all__ = ["bearer_in", "digest_of", "new_setup_code", "new_token", "same_setup_code", "same_text"]

_CODE_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"  # none that looks like another


def new_token() -> str:
    return secrets.token_urlsafe(32)


def bearer_in(headers: Mapping[str, str]) -> str:
    """Empty if there is none. Names are in lower case."""
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode(errors="surrogatepass")).hexdigest()


def same_text(given: str, expected: str) -> bool:
    """The time that this takes tells nothing about `expected`."""
    return secrets.compare_digest(digest_of(given), digest_of(expected))


def new_setup_code() -> str:
    return "-".join("".join(secrets.choice(_CODE_LETTERS) for _ in range(4)) for _ in range(4))


def same_setup_code(given: str, code: str) -> bool:
    return same_text("".join(given.replace("-", " ").split()).upper(), code.replace("-", ""))
