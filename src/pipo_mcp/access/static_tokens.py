"""The tokens of engine.mcp.tokens. Each is read once, as the engine starts, which does not wait."""

import re

import trio

from pipo_engine.access.guard import Guard
from pipo_engine.access.tokens import same_text
from pipo_engine.engine import Engine
from pipo_engine.telemetry.references import read_secrets
from pipo_lang.errors import PipoError
from pipo_mcp.access.agents import Agent
from pipo_runner.config.model import McpToken
from pipo_runner.live.waiting import Bell

__all__ = ["StaticTokens"]

_USABLE = re.compile("[!-~]{16,}")  # wrong guesses are not limited, so guessing must be hopeless
_READ_WITHIN_S = 30
_AWAITED_S = 2
_MAKE_ONE = "make one with `openssl rand -hex 32`, and restart the engine"


class StaticTokens:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._known: list[tuple[str, Agent]] = []
        self._unread = len(engine.config.engine.mcp.tokens)
        self._one_was_read = Bell()
        for listed in engine.config.engine.mcp.tokens:
            engine.nursery.start_soon(self._take_up, listed)

    @property
    def agents(self) -> list[Agent]:
        """Those whose tokens work."""
        return [agent for token, agent in self._known if self.find(token)]

    def find(self, token: str) -> Agent | None:
        """Among those read so far. A token that two agents share is neither's."""
        found = [agent for known, agent in self._known if same_text(token, known)]
        return found[0] if len(found) == 1 else None

    async def find_once_read(self, token: str) -> Agent | None:
        while not (agent := self.find(token)) and self._unread:
            await self._one_was_read.wait()
        return agent

    async def wait_until_read(self) -> None:
        """Not for long: a store may be waiting to be unlocked."""
        with trio.move_on_after(_AWAITED_S):
            while self._unread:
                await self._one_was_read.wait()

    async def _take_up(self, listed: McpToken) -> None:
        try:
            token = await self._read(listed)
            sharers = [agent.name for known, agent in self._known if known == token]
            agent = Agent(name=listed.name, scope=listed.scope, pipelines=listed.pipelines)
            self._known.append((token, agent))
            if sharers:
                message = f"{sharers[0]} has the same one, and is skipped too"
                raise PipoError("config", message, hint=_MAKE_ONE)
        except PipoError as error:
            problem = f"{error.message} (hint: {error.hint})"
            self._engine.log.error(f"the MCP token of {listed.name} is skipped: {problem}")
        self._unread -= 1
        self._one_was_read.ring()

    async def _read(self, listed: McpToken) -> str:
        name = f"engine.mcp.tokens.{listed.name}"
        with trio.move_on_after(_READ_WITHIN_S) as waiting:
            token = (await read_secrets(self._engine, {name: listed.token}))[name]
        if waiting.cancelled_caught:
            hint = "unlock the store that holds it, and restart the engine"
            raise PipoError("timeout", f"it was not read within {_READ_WITHIN_S}s", hint=hint)
        if not _USABLE.fullmatch(token):
            message = "it is not 16 or more ASCII characters with no space"
            raise PipoError("config", message, hint=_MAKE_ONE)
        if self._engine.part(Guard).is_key(token):
            raise PipoError("config", "it is the engine key, which opens the API", hint=_MAKE_ONE)
        return token
