"""The reset links that are out. Pure, and in memory only; times are epoch ms."""

from pipo_engine.access.records import Owner
from pipo_engine.access.tokens import digest_of, new_token

__all__ = ["LIFETIME_MS", "ResetLinks"]

LIFETIME_MS = 30 * 60_000
_MOST_LIVE = 3


class ResetLinks:
    """A link is for the owner as they were: a new password, address or epoch ends it."""

    def __init__(self) -> None:
        self._issued: dict[str, tuple[Owner, int]] = {}

    def issue(self, owner: Owner, now: int) -> str | None:
        """None if enough are out. A stranger can neither flood the inbox nor push a link out."""
        if len(self._live(owner, now)) >= _MOST_LIVE:
            return None
        token = new_token()
        self._issued[digest_of(token)] = owner, now + LIFETIME_MS
        return token

    def admits(self, token: str, owner: Owner, now: int) -> bool:
        return digest_of(token) in self._live(owner, now)

    def withdraw(self, token: str) -> None:
        self._issued.pop(digest_of(token), None)

    def _live(self, owner: Owner, now: int) -> dict[str, tuple[Owner, int]]:
        self._issued = {
            digest: (whose, ends_at)
            for digest, (whose, ends_at) in self._issued.items()
            if whose == owner and now < ends_at
        }
        return self._issued
