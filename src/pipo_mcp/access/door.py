"""Let only the holder of an agent's token through to the MCP server."""

from collections.abc import Mapping

from hypercorn.typing import ASGIFramework

from pipo_engine.access.guard import Guard
from pipo_engine.access.tokens import bearer_in
from pipo_engine.engine import Engine
from pipo_engine.web.routes import Mount
from pipo_lang.errors import PipoError
from pipo_mcp.access.agents import Agent
from pipo_mcp.access.grants import Grants
from pipo_mcp.access.lent_tokens import LentTokens
from pipo_mcp.access.loading import Loader
from pipo_mcp.access.static_tokens import StaticTokens
from pipo_runner.operations.handling import OperationError

__all__ = ["mounts"]

_MOST_BYTES = 4 << 20
_HOW_TO_GET_IN = (
    "log in through the client's OAuth flow, or send a token of engine.mcp.tokens "
    "in the header Authorization: Bearer <token>; the engine key is not taken here"
)


def mounts(engine: Engine) -> list[Mount]:
    async def admit(headers: Mapping[str, str]) -> ASGIFramework:
        token = bearer_in(headers)
        if not (token and (agent := await _holder_of(engine, token))):
            raise _challenge(engine.part(Guard).sites.origin_of(headers), has_token=bool(token))
        server = await engine.part(Loader).module("pipo_mcp.server")
        return lambda *exchange: engine.part(server.Server).answer(*exchange, agent)

    return [Mount(path="/mcp", most_bytes=_MOST_BYTES, admit=admit)]


async def _holder_of(engine: Engine, token: str) -> Agent | None:
    """The file of grants is not needed for the other kinds, nor a slow secret store for a grant."""
    static = engine.part(StaticTokens)
    return (
        static.find(token)
        or engine.part(LentTokens).holder_of(token)
        or engine.part(Grants).holder_of(token)
        or await static.find_once_read(token)
    )


def _challenge(origin: str, *, has_token: bool) -> PipoError:
    challenge = f'Bearer resource_metadata="{origin}/.well-known/oauth-protected-resource"'
    message = "this needs an agent's token"
    if has_token:
        challenge += ', error="invalid_token"'
        message = "the token is unknown, expired or revoked"
    return OperationError("unauthorized", message, hint=_HOW_TO_GET_IN, challenge=challenge)
