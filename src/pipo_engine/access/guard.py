"""Decide whether a request may reach the engine, and who sent it. Knows no web framework."""

from collections.abc import Mapping
from typing import Literal

import attrs

from pipo_engine.access.account import Account
from pipo_engine.access.cookies import SESSION, cookies_named
from pipo_engine.access.files import OwnerFiles
from pipo_engine.access.key import read_key
from pipo_engine.access.records import Session
from pipo_engine.access.sites import OwnSites
from pipo_engine.access.tokens import bearer_in, digest_of, same_text
from pipo_engine.engine import Engine
from pipo_lang.errors import PipoError
from pipo_runner.live.waiting import now_ms

__all__ = ["Caller", "Guard"]

_SLIDE_RETRY_MS = 60_000


@attrs.frozen
class Caller:
    name: str  # the default `by`
    via: Literal["session", "key"] | None  # None if the engine is open and it brought no key
    session: str | None = None  # its digest


class Guard:
    def __init__(self, engine: Engine) -> None:
        settings = engine.config.engine
        self._engine = engine
        self._key: str | None = None
        self._may_slide_at = 0
        self.is_open = settings.auth == "open"
        self.sites = OwnSites(port=engine.presence.listen, public_url=settings.public_url)
        self.files = OwnerFiles(engine.home)
        self.account = Account(self.files)

    def require_own_site(self, headers: Mapping[str, str]) -> None:
        """Raises `forbidden` for a foreign Host or Origin. Names are in lower case."""
        self.sites.require(headers)

    async def caller_of(self, headers: Mapping[str, str]) -> Caller:
        """Raises `PipoError` for a stranger. Cheap: it reads at most three small files."""
        if caller := await self.known_caller(headers):
            return caller
        self.account.owner()  # with none, the error says how to make one
        hint = "log in, or send the home's engine.key in the header Authorization: Bearer <key>"
        raise PipoError("login_required", "this needs the owner's login", hint=hint)

    async def known_caller(self, headers: Mapping[str, str]) -> Caller | None:
        if (token := bearer_in(headers)) and self.is_key(token):
            return Caller("cli", "key")
        if self.is_open:
            return Caller("api", None)
        if (tokens := cookies_named(SESSION, headers)) and (owner := self.files.owner.read()):
            logins, now = self.files.read_logins(), now_ms()
            for digest in map(digest_of, tokens):
                if session := logins.find(digest, owner, now):
                    await self._slide(session, now)
                    return Caller(owner.username, "session", digest)
        return None

    def is_key(self, token: str) -> bool:
        return (key := self.key()) is not None and same_text(token, key)

    def key(self) -> str | None:
        """The one in the file now. From here on it is masked."""
        key = read_key(self._engine.home)
        if key and key != self._key:
            self._key = key
            self._engine.masker.learn([("engine.key", key)], are_passing=True)
        return key

    async def _slide(self, session: Session, now: int) -> None:
        if session.is_due_to_slide(now) and now >= self._may_slide_at:
            self._may_slide_at = now + _SLIDE_RETRY_MS
            try:
                await self._engine.threads.run(self.account.extend, session.digest, now)
                self._may_slide_at = 0
            except PipoError as error:
                # A full disk is when the owner most needs to get in.
                self._engine.log.warn(f"a session was not extended: {error.message}")
