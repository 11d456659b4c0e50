"""Keep the grants in mcp-grants.json. Each look reads the file, so an ended one admits nobody.

Only the owner's consent or a grant's own token leads to a write.
"""

from collections.abc import Iterable

import attrs
import trio

from pipo_engine.access.tokens import digest_of
from pipo_engine.engine import Engine
from pipo_lang.errors import PipoError
from pipo_lang.values import iso_time
from pipo_mcp.access.agents import Agent, Scope
from pipo_mcp.access.records import Grant, GrantFile, Tokens, family_of, grant_file
from pipo_runner.live.waiting import now_ms

__all__ = ["Grants"]

_USE_NOTED_EVERY_MS = 60_000  # each note is a write


class Grants:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._file = grant_file(engine.home)
        self._changing = trio.StrictFIFOLock()
        self._revoked: set[str] = set()  # and still in the file, which a full disk can prolong
        self._noted_at: dict[str, int] = {}

    def live(self) -> list[Grant]:
        """Raises `PipoError` if the file is damaged, as everything here does."""
        now = now_ms()
        return [each for each in self._stored() if each.is_live(now) and self._stands(each)]

    def holder_of(self, access_token: str) -> Agent | None:
        digest, now = digest_of(access_token), now_ms()
        for grant in self.live():
            if agent := grant.holder_of(digest, now):
                if now - self._noted_at.get(grant.id, 0) >= _USE_NOTED_EVERY_MS:
                    self._noted_at[grant.id] = now
                    self._engine.nursery.start_soon(self._note_use, grant.id, now)
                return agent
        return None

    def refreshed_by(self, refresh_token: str) -> Grant | None:
        """Whether or not the token has been spent."""
        digest = digest_of(family_of(refresh_token))
        return next((each for each in self.live() if each.family_digest == digest), None)

    async def begin(self, grant: Grant) -> Tokens:
        tokens = Tokens.new(grant.scope)
        async with self._changing:
            await self._write([*self.live(), grant.with_tokens(tokens, now_ms())])
        return tokens

    async def refresh(self, refresh_token: str, scope: Scope | None) -> Tokens | None:
        """None if the token is no good. A spent one has been copied, and ends its grant."""
        async with self._changing:
            if not (grant := self.refreshed_by(refresh_token)):
                return None
            if grant.refresh_digest == digest_of(refresh_token):
                tokens = Tokens.new(grant.cap(scope), family=family_of(refresh_token))
                renewed = grant.with_tokens(tokens, now_ms())
                await self._write(renewed if each.id == grant.id else each for each in self.live())
                return tokens
        await self.revoke(grant.id, why="a refresh token was used twice")
        return None

    async def revoke(self, grant_id: str, *, why: str) -> bool:
        """False if there is no such grant. If the write fails, it holds until the engine ends."""
        self._revoked.add(grant_id)
        async with self._changing:
            if grant := next((each for each in self._stored() if each.id == grant_id), None):
                await self._write(self.live())
                self._engine.log.info(f"the MCP grant {grant.id} of {grant.name} ended: {why}")
        self._revoked.discard(grant_id)
        self._noted_at.pop(grant_id, None)
        return grant is not None

    def _stored(self) -> tuple[Grant, ...]:
        stored = self._file.read()
        return stored.grants if stored else ()

    def _stands(self, grant: Grant) -> bool:
        return grant.id not in self._revoked

    async def _note_use(self, grant_id: str, now: int) -> None:
        try:
            async with self._changing:
                await self._write(
                    attrs.evolve(each, last_used_at=iso_time(now)) if each.id == grant_id else each
                    for each in self.live()
                )
        except PipoError as error:
            self._engine.log.warn(f"the use of an MCP grant was not noted: {error.message}")

    async def _write(self, grants: Iterable[Grant]) -> None:
        await self._engine.threads.run(self._file.write, GrantFile(tuple(grants)))
