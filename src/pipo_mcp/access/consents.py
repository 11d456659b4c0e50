"""The logins that wait for the owner, and the codes of those approved. In memory only.

When there is no room a new one is refused. Nothing that a stranger sends removes an earlier one,
or takes the room of this machine's own clients.
"""

import secrets
from collections.abc import Callable, Mapping
from urllib.parse import urlencode

import attrs
import trio

from pipo_engine.access.limits import network_of
from pipo_engine.access.sites import is_proxied
from pipo_engine.access.tokens import digest_of, new_token
from pipo_engine.engine import Engine
from pipo_lang.errors import PipoError
from pipo_lang.values import iso_time
from pipo_mcp.access.agents import Agent, Scope
from pipo_mcp.access.clients import Client, is_local
from pipo_mcp.access.records import Grant
from pipo_runner.listener.connection import PEER
from pipo_runner.live.waiting import now_ms

__all__ = ["THIS_MACHINE", "Approval", "Consents", "Login", "sender_of", "with_query"]

THIS_MACHINE = "this machine"
_WAITS_S = 600
_CODE_S = 60
_MOST_OF_A_SENDER = 20
_MOST_FROM_ELSEWHERE = 80


def sender_of(headers: Mapping[str, str], *, issuer: str) -> str:
    network = network_of(headers.get(PEER.decode(), "127.0.0.1"))
    if not network.startswith(("127.", "::/")):
        return network
    return THIS_MACHINE if is_local(issuer) and not is_proxied(headers) else "a proxy"


def with_query(uri: str, **fields: str | None) -> str:
    given = urlencode({key: value for key, value in fields.items() if value is not None})
    return f"{uri}{'&' if '?' in uri else '?'}{given}"


@attrs.frozen(kw_only=True)
class Login:
    id: str = attrs.field(factory=lambda: secrets.token_hex(6))
    client: Client
    sender: str
    issuer: str
    redirect_uri: str
    state: str | None
    code_challenge: str
    scope: Scope
    expires_at: int = attrs.field(factory=lambda: now_ms() + _WAITS_S * 1000)

    @property
    def resource(self) -> str:
        return f"{self.issuer}/mcp"

    def redirect(self, **outcome: str) -> str:
        return with_query(self.redirect_uri, **outcome, state=self.state, iss=self.issuer)


@attrs.define
class Approval:
    login: Login
    grant: Grant  # with no tokens yet
    expires_at: int
    is_spent: bool = False  # its code
    is_stored: bool = False  # its grant


class Consents:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._waiting: dict[str, tuple[Login, trio.CancelScope]] = {}
        self._approved: dict[str, Approval] = {}  # by the digest of the code

    @property
    def waiting(self) -> list[Login]:
        """By the wall clock too, which goes on while the machine is suspended."""
        return [login for login, _ in self._waiting.values() if now_ms() < login.expires_at]

    @property
    def promised(self) -> list[Grant]:
        """The grants whose clients may yet come for their tokens."""
        return [each.grant for each in self._approved.values() if not each.is_stored]

    def take_in(self, login: Login) -> bool:
        """False if there is no room."""
        senders = [each.sender for each in self.waiting]
        from_elsewhere = len(senders) - senders.count(THIS_MACHINE)
        if senders.count(login.sender) >= _MOST_OF_A_SENDER or (
            login.sender != THIS_MACHINE and from_elsewhere >= _MOST_FROM_ELSEWHERE
        ):
            return False
        timer = self._stay_awake(_WAITS_S, then=lambda: self._waiting.pop(login.id, None))
        self._waiting[login.id] = login, timer
        return True

    def one(self, login_id: str) -> Login:
        for login in self.waiting:
            if login.id == login_id:
                return login
        hint = "`pipo mcp connect` lists those that wait; after 10 minutes the client must ask anew"
        raise PipoError("not_found", "no client is waiting under that id", hint=hint)

    def approve(self, login_id: str, agent: Agent, *, by: str) -> str:
        """Give the address that takes the code to the client."""
        login, code, now = self._take_out(login_id), new_token(), now_ms()
        grant = Grant(
            id=f"g_{secrets.token_hex(6)}",
            client_id=login.client.id,
            client_name=login.client.name,
            name=agent.name,
            approved_by=by,
            scope=agent.scope,
            pipelines=None if agent.pipelines is None else tuple(sorted(agent.pipelines)),
            resource=login.resource,
            created_at=iso_time(now),
            last_used_at=None,
            family_digest="",
            refresh_digest="",
            refresh_expires_at=iso_time(now),
            access=(),
        )
        digest = digest_of(code)
        self._approved[digest] = Approval(login, grant, now + _CODE_S * 1000)
        self._stay_awake(_CODE_S, then=lambda: self._approved.pop(digest))
        return login.redirect(code=code)

    def deny(self, login_id: str) -> str:
        return self._take_out(login_id).redirect(error="access_denied")

    def approval_of(self, code: str) -> Approval | None:
        return self._approved.get(digest_of(code))

    def _take_out(self, login_id: str) -> Login:
        self.one(login_id)
        login, timer = self._waiting.pop(login_id)
        timer.cancel()
        return login

    def _stay_awake(self, seconds: float, *, then: Callable[[], object]) -> trio.CancelScope:
        timer = trio.CancelScope()

        async def wait() -> None:
            with self._engine.wakefulness.held(), timer:
                await trio.sleep(seconds)
                then()

        self._engine.nursery.start_soon(wait)
        return timer
