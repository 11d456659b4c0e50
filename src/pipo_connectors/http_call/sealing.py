"""Keep a rotated refresh token so that only the configured one, from which it stems, reads it.

Deleting would not do: a journal's freed pages and backups outlive a row, and a token that one
version no longer names may still serve another's pending packets.
"""

import base64
import hmac

from cryptography.fernet import Fernet, InvalidToken

__all__ = ["sealed", "unsealed"]


def sealed(token: str, key: str) -> str:
    return _cipher(key).encrypt(token.encode()).decode()


def unsealed(text: str, key: str) -> str | None:
    """None unless `text` was sealed with this key."""
    try:
        return _cipher(key).decrypt(text).decode()
    except InvalidToken:
        return None


def _cipher(key: str) -> Fernet:
    # A token is random, unlike a password, so it needs no slow hash.
    return Fernet(base64.urlsafe_b64encode(hmac.digest(key.encode(), b"pipo sealing", "sha256")))
