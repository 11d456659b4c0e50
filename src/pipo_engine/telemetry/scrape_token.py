"""The token that lets a scraper read /metrics, and do nothing else."""

import hmac
import math
from collections.abc import Mapping

import trio

from pipo_engine.access.tokens import bearer_in
from pipo_engine.engine import Engine
from pipo_engine.telemetry.references import read_secrets
from pipo_lang.errors import PipoError

__all__ = ["ScrapeToken"]

_NAME = "engine.metrics_token"
_SHORTEST = 16  # wrong guesses are not limited, so guessing must be hopeless
_READ_AGAIN_S = 60  # after a failure: any stranger's request may be the one that causes a read


class ScrapeToken:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._token = b""
        self._next_read_at = -math.inf
        self._last_problem = ""
        self._reading = trio.Lock()

    async def admits(self, headers: Mapping[str, str]) -> bool:
        given, reference = bearer_in(headers), self._engine.config.engine.metrics_token
        if not (given and reference):
            return False
        async with self._reading:
            if not self._token and trio.current_time() >= self._next_read_at:
                await self._read(reference)
        return bool(self._token) and hmac.compare_digest(given.encode(), self._token)

    async def _read(self, reference: str) -> None:
        try:
            token = (await read_secrets(self._engine, {_NAME: reference}))[_NAME]
            if len(token) < _SHORTEST or not token.isascii():
                message = f"{_NAME} is not {_SHORTEST} or more ASCII characters"
                raise PipoError("config", message, hint="make one with `openssl rand -hex 32`")
            self._token = token.encode()
        except PipoError as error:
            self._next_read_at = trio.current_time() + _READ_AGAIN_S
            if error.message != self._last_problem:
                self._engine.log.error(f"{error.message} (hint: {error.hint})")
            self._last_problem = error.message
