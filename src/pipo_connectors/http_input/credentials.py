"""Tell which headers and query parameters hold a credential, and so are never stored."""

import re

__all__ = ["is_credential"]

_CREDENTIAL = re.compile(
    r"(^|-)(authorization|cookie|token|secret|password|passwd|credentials?|signature|sig|hmac|jwt"
    r"|(api|access|auth|private|subscription|functions)-?key|(access|auth)token)(-|$)|^(x-)?auth$"
)
# These name a credential's kind, or a place in a list.
_HARMLESS = re.compile(r"(page|next|sync|continuation)-token$|-(timestamp|type|version|id)$")


def is_credential(name: str) -> bool:
    words = re.sub(r"[^a-z0-9]+", "-", name.lower())
    return bool(_CREDENTIAL.search(words)) and not _HARMLESS.search(words)
