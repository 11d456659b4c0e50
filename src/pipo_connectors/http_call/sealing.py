"""Keep a rotated refresh token so that only the configured one, from which it stems, reads it.

Deleting would not do: a journal's freed pages and backups outlive a row, and a token that one
version no longer names may still serve another's pending packets.
"""

import hashlib
import hmac

__all__ = ["sealed", "unsealed"]

_TAG_BYTES = 32


def sealed(token: str, key: str) -> str:
    tag = _tag(token.encode(), key)
    return (tag + _flipped(token.encode(), key, tag)).hex()


def unsealed(text: str, key: str) -> str | None:
    """None unless `text` was sealed with this key."""
    try:
        content = bytes.fromhex(text)
    except ValueError:
        return None
    tag = content[:_TAG_BYTES]
    token = _flipped(content[_TAG_BYTES:], key, tag)
    return token.decode() if hmac.compare_digest(tag, _tag(token, key)) else None


def _tag(token: bytes, key: str) -> bytes:
    return hmac.digest(key.encode(), token, "sha256")


def _flipped(content: bytes, key: str, tag: bytes) -> bytes:
    """The tag serves as the nonce, so no two tokens share a stream."""
    stream = hashlib.shake_256(tag + key.encode()).digest(len(content))
    return bytes(a ^ b for a, b in zip(content, stream, strict=True))
