"""A runner's OAuth2 tokens: fetched once for all who wait, renewed in time, and kept if rotated."""

import hashlib
from collections.abc import Callable

import attrs

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.memory import Memory
from pipo_connectors.capabilities.trail import Trail
from pipo_connectors.capabilities.web import Answer, Request, Web
from pipo_connectors.failures import StepError
from pipo_connectors.http_call.token_endpoint import Client, TokenEndpoint
from pipo_lang.values import Value

__all__ = ["Login", "Logins"]

_EARLY_MS = 60_000
_ROTATION_MS = 10_000
_KEPT = "refresh_token"


@attrs.frozen(eq=False)
class _Token:
    text: str
    renew_at: float  # by the wall clock, which also runs through a suspend


class Login:
    """One client's standing with one server. Its scopes share a refresh token, and so a lock."""

    def __init__(self, name: str, clock: Clock, memory: Memory) -> None:
        self._name = name
        self._clock = clock
        self._memory = memory
        self._lock = clock.lock()
        self._endpoint = TokenEndpoint()
        self._tokens: dict[Client, _Token] = {}
        self._failures: dict[Client, StepError] = {}
        self._refresh_token: str | None = None
        self._unsaved: str | None = None  # sealed

    async def token(
        self, client: Client, web: Web, trail: Trail, seconds: float, refused: _Token | None = None
    ) -> _Token:
        if refused and self._tokens.get(client) is refused:
            del self._tokens[client]
        if token := self._usable(client):
            return token
        earlier = self._failures.get(client)
        async with self._lock:
            if (failure := self._failures.get(client)) and failure is not earlier:
                raise failure.with_traceback(None)  # it came while this call waited
            await self._save()
            try:
                return self._usable(client) or await self._renew(client, web, trail, seconds)
            except StepError as error:
                self._failures[client] = error
                raise

    def _usable(self, client: Client) -> _Token | None:
        token = self._tokens.get(client)
        return token if token and not self._unsaved and self._clock.now() < token.renew_at else None

    async def _renew(self, client: Client, web: Web, trail: Trail, seconds: float) -> _Token:
        from pipo_connectors.http_call.sealing import sealed, unsealed  # large, and seldom needed

        configured = client.refresh_token
        if configured and self._refresh_token is None:
            kept = await self._memory.load(self._name)
            self._refresh_token = unsealed(kept.get(_KEPT, ""), configured) or configured
            trail.hide(f"refresh token {self._name}", self._refresh_token or "")
        asked_at = self._clock.now()
        with self._clock.within(float("inf")) as scope:
            # The server may spend the old token at once, so the new one must not be missed.
            scope.shield = bool(configured)
            limit = _ROTATION_MS / 1000 if scope.shield else seconds
            issued = await self._endpoint.ask(web, client, self._refresh_token or "", limit)
            trail.hide(f"access token {self._name} {client.scope}", issued.access_token)
            lasts = max(issued.lasts_ms - _EARLY_MS, issued.lasts_ms * 0.75)
            self._tokens[client] = token = _Token(issued.access_token, asked_at + lasts)
            if configured and (rotated := issued.refresh_token) and rotated != self._refresh_token:
                self._refresh_token, self._unsaved = rotated, sealed(rotated, configured)
                trail.hide(f"refresh token {self._name}", rotated)
                scope.relative_deadline = _ROTATION_MS / 1000
                await self._save()
        await self._save()
        return token

    async def _save(self) -> None:
        if unsaved := self._unsaved:
            await self._memory.save({_KEPT: unsaved})
            if self._unsaved is unsaved:
                self._unsaved = None


@attrs.frozen
class Logins:
    """One step's way to the logins that it can name, which takes their credentials."""

    _shared: dict[str, Login]
    _clock: Clock
    _trail: Trail
    _memory: Callable[[], Memory]

    async def fetch(self, web: Web, request: Request, oauth2: dict[str, Value]) -> Answer:
        """Send it with a token, and once more with a new one if that is refused."""
        client = Client.of(oauth2)
        login, token = self._login(client), None
        with self._clock.within(request.timeout * 1000):
            for _ in range(2):
                token = await login.token(client, web, self._trail, request.timeout, token)
                request.headers = {**request.headers, "authorization": f"Bearer {token.text}"}
                answer = await web.fetch(request)
                if answer.status != 401 or answer.is_success:
                    break
            return answer
        raise request.timed_out()

    def _login(self, client: Client) -> Login:
        # A newly configured refresh token is another login, with nothing kept for it yet.
        identity = repr((client.token_url, client.client_id, client.refresh_token))
        name = hashlib.sha256(identity.encode()).hexdigest()
        if name not in self._shared:
            self._shared[name] = Login(name, self._clock, self._memory())
        return self._shared[name]
