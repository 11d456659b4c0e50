"""What mcp-grants.json holds, and how a grant's tokens are made, last and end.

A refresh token is `<family>.<turn>`. The family stays for the grant's life, so that any token
that has been spent, however long ago, still names the grant that it must end.
"""

import os
from typing import Annotated, NamedTuple, Self

import attrs
import msgspec

from pipo_engine.access.files import RecordFile
from pipo_engine.access.tokens import digest_of, new_token
from pipo_lang.values import Value, iso_time
from pipo_mcp.access.agents import SCOPES, Agent, Scope
from pipo_runner.home import Home

__all__ = ["ACCESS_S", "Grant", "GrantFile", "Tokens", "family_of", "grant_file"]

ACCESS_S = 3600
_REFRESH_MS = 30 * 24 * 3_600_000
_MOST_ACCESS_TOKENS = 8

# Of one length and zone, so that they compare as text.
Time = Annotated[str, msgspec.Meta(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$")]


class Tokens(NamedTuple):
    access: str
    refresh: str
    scope: Scope

    @classmethod
    def new(cls, scope: Scope, *, family: str | None = None) -> Self:
        family = family or f"pipo_rt_{new_token()}"
        return cls(f"pipo_at_{new_token()}", f"{family}.{new_token()}", scope)


def family_of(refresh_token: str) -> str:
    return refresh_token.partition(".")[0]


@attrs.frozen(kw_only=True)
class Access:
    digest: str
    scope: Scope
    expires_at: Time


@attrs.frozen(kw_only=True)
class Grant:
    """No field has a default: read as absent, `pipelines` would mean all of them."""

    id: str
    client_id: str
    client_name: str
    name: str
    approved_by: str
    scope: Scope
    pipelines: tuple[str, ...] | None
    resource: str
    created_at: Time
    last_used_at: Time | None
    family_digest: str
    refresh_digest: str
    refresh_expires_at: Time
    access: tuple[Access, ...]

    def is_live(self, now: int) -> bool:
        return iso_time(now) < self.refresh_expires_at

    def holder_of(self, digest: str, now: int) -> Agent | None:
        for each in self.access:
            if each.digest == digest and iso_time(now) < each.expires_at:
                return Agent(name=self.name, scope=self.cap(each.scope), pipelines=self.pipelines)
        return None

    def cap(self, scope: Scope | None) -> Scope:
        return min(scope or self.scope, self.scope, key=SCOPES.index)

    def with_tokens(self, tokens: Tokens, now: int) -> Self:
        until = iso_time(now + ACCESS_S * 1000)
        access = [each for each in self.access if iso_time(now) < each.expires_at]
        access.append(Access(digest=digest_of(tokens.access), scope=tokens.scope, expires_at=until))
        return attrs.evolve(
            self,
            family_digest=digest_of(family_of(tokens.refresh)),
            refresh_digest=digest_of(tokens.refresh),
            refresh_expires_at=iso_time(now + _REFRESH_MS),
            access=tuple(access[-_MOST_ACCESS_TOKENS:]),
        )


@attrs.frozen
class GrantFile:
    grants: tuple[Grant, ...]


def grant_file(home: Home) -> RecordFile[GrantFile]:
    way_out = "restore it from a backup, or delete it, after which each MCP client logs in again"
    return RecordFile(os.path.join(home.path, "mcp-grants.json"), _parsed, way_out=way_out)


def _parsed(value: Value) -> GrantFile:
    """Raises `ValueError`."""
    try:
        return msgspec.convert(value, GrantFile)
    except msgspec.ValidationError as error:
        raise ValueError from error
