"""The ways to a session: setup, login, a password change and a reset link. Each is limited."""

import random
import traceback
from collections.abc import Mapping
from typing import NamedTuple

import trio

from pipo_engine.access.cookies import DEVICE, cookies_named
from pipo_engine.access.guard import Guard
from pipo_engine.access.limits import Attempt, Limit, Sender, network_of
from pipo_engine.access.mailing import Mailer
from pipo_engine.access.passwords import hash_password, is_password
from pipo_engine.access.records import Owner, Session
from pipo_engine.access.reset_links import LIFETIME_MS, ResetLinks
from pipo_engine.access.setup_code import SetupCode
from pipo_engine.access.tokens import digest_of, new_token, same_setup_code, same_text
from pipo_engine.engine import Engine
from pipo_lang.errors import PipoError
from pipo_runner.listener.connection import PEER
from pipo_runner.live.waiting import now_ms

__all__ = ["Admission", "Admitted"]

Headers = Mapping[str, str]

_RESET_MAIL = """\
Someone asked for a new password for {username} on the Pipo engine at {site}.
Choose it here within {minutes} minutes:

{site}/ui/#/reset/{token}

The link works once. If you did not ask, ignore this mail: nothing has changed.
"""


class Admitted(NamedTuple):
    username: str
    session: str  # the values of the two cookies
    device: str


class Admission:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._guard = engine.part(Guard)
        self._account = self._guard.account
        self._guesses = Limit(free=5, per_minute=30)
        self._reset_requests = Limit(free=3, per_minute=10)
        self._links = ResetLinks()
        self._hashing = trio.Lock()  # one hash's memory at a time; the limits bound the queue

    async def set_up(
        self, headers: Headers, *, code: str, username: str, password: str, email: str | None
    ) -> Admitted:
        hint = "log in, or run `pipo owner reset` on its machine"
        taken = PipoError("conflict", "this engine has an owner already", hint=hint)
        if not (expected := self._engine.part(SetupCode).current()):
            raise taken
        attempt = self._count_guess(headers)
        if not same_setup_code(code, expected):
            hint = "the engine logs a new one at each start"
            raise self._wrong(headers, PipoError("forbidden", "the setup code is wrong", hint=hint))
        owner = Owner.first(username, await self._hash(password), email=email, now=now_ms())
        admitted = await self._admit(headers, attempt, None, owner, if_changed=taken)
        self._engine.part(SetupCode).current()  # which forgets it
        self._note(headers, f"the owner {username} was created")
        return admitted

    async def log_in(self, headers: Headers, *, username: str, password: str) -> Admitted:
        owner = self._account.owner()
        attempt = self._count_guess(headers)
        hint = "if you forgot them, run `pipo owner reset` on the engine's machine"
        failed = PipoError("login_failed", "the name or the password is wrong", hint=hint)
        # The password first, whatever the name: a quicker answer would give a wrong name away.
        is_right = await self._is_password(password, owner)
        if not (same_text(username.lower(), owner.username.lower()) and is_right):
            raise self._wrong(headers, failed)
        admitted = await self._admit(headers, attempt, owner, owner, if_changed=failed)
        self._note(headers, f"{owner.username} logged in")
        return admitted

    async def change_password(self, headers: Headers, *, current: str, password: str) -> Admitted:
        owner = self._account.owner()
        attempt = self._count_guess(headers)
        hint = "if you forgot it, run `pipo owner reset` on the engine's machine"
        failed = PipoError("forbidden", "the current password is wrong", hint=hint)
        if not await self._is_password(current, owner):
            raise self._wrong(headers, failed)
        return await self._renew(headers, attempt, owner, password, if_changed=failed)

    async def reset(self, headers: Headers, *, token: str, password: str) -> Admitted:
        attempt = self._count_guess(headers)
        hint = "ask for a new link, or run `pipo owner reset` on the engine's machine"
        failed = PipoError("bad_request", "the reset link is wrong, used or expired", hint=hint)
        owner = self._guard.files.owner.read()
        if not (owner and self._links.admits(token, owner, now_ms())):
            raise self._wrong(headers, failed)
        return await self._renew(headers, attempt, owner, password, if_changed=failed)

    def ask_for_reset(self, headers: Headers, *, login: str) -> None:
        """Does the same, and takes as long, whether or not `login` is the owner's."""
        self._reset_requests.count(self._sender_of(headers), trio.current_time())
        self._engine.nursery.start_soon(self._offer_reset, login.strip().lower())

    async def _offer_reset(self, login: str) -> None:
        with self._engine.wakefulness.held():  # sleep would forget the link
            # Work that began at once could be felt in this answer, or in the next.
            await trio.sleep(random.SystemRandom().uniform(0.05, 0.5))
            try:
                if await self._mail_link(login):
                    await trio.sleep(LIFETIME_MS / 1000)
            except PipoError as error:
                self._engine.log.warn(f"no reset link was sent: {error.message}")
            except Exception:  # noqa: BLE001 - a stranger's request must not end the engine
                self._engine.log.error(f"no reset link was sent: {traceback.format_exc()}")

    async def _mail_link(self, login: str) -> bool:
        owner = self._guard.files.owner.read()
        if not (owner and owner.email and login in (owner.username.lower(), owner.email.lower())):
            return False
        if not (token := self._links.issue(owner, now_ms())):
            return False
        # Never the request's Host: the sender could have the owner mailed a link to their site.
        site = self._guard.sites.public_origin or self._engine.presence.local_url
        text = _RESET_MAIL.format(
            username=owner.username, site=site, token=token, minutes=LIFETIME_MS // 60_000
        )
        try:
            await self._engine.part(Mailer).send(owner.email, "Reset your Pipo password", text)
        except PipoError:
            self._links.withdraw(token)
            raise
        self._engine.log.info("a reset link was mailed to the owner")
        return True

    async def _renew(
        self,
        headers: Headers,
        attempt: Attempt,
        seen: Owner,
        password: str,
        *,
        if_changed: PipoError,
    ) -> Admitted:
        owner = seen.with_password(await self._hash(password), now=now_ms())
        admitted = await self._admit(headers, attempt, seen, owner, if_changed=if_changed)
        self._note(headers, "the owner's password was changed")
        return admitted

    async def _admit(
        self,
        headers: Headers,
        attempt: Attempt,
        seen: Owner | None,
        owner: Owner,
        *,
        if_changed: PipoError,
    ) -> Admitted:
        self._guesses.forgive(attempt)
        token, device, now = new_token(), self._device_of(headers) or new_token(), now_ms()
        agent = self._engine.masker.mask(headers.get("user-agent", ""))
        session = Session.begun(digest_of(token), owner, ip=_peer(headers), agent=agent, now=now)
        log_in = self._account.log_in
        if not await self._engine.threads.run(log_in, seen, owner, session, digest_of(device), now):
            raise if_changed
        return Admitted(owner.username, token, device)

    def _count_guess(self, headers: Headers) -> Attempt:
        return self._guesses.count(self._sender_of(headers), trio.current_time())

    def _sender_of(self, headers: Headers) -> Sender:
        """Never by X-Forwarded-For, which a guesser can write anew for each guess."""
        if device := self._device_of(headers):
            return Sender(digest_of(device), is_known=True)
        return Sender(network_of(_peer(headers)))

    def _device_of(self, headers: Headers) -> str | None:
        known = self._guard.files.read_logins().devices
        sent = cookies_named(DEVICE, headers)
        return next((each for each in sent if digest_of(each) in known), None)

    async def _hash(self, password: str) -> str:
        async with self._hashing:
            return await self._engine.threads.run(hash_password, password)

    async def _is_password(self, password: str, owner: Owner) -> bool:
        async with self._hashing:
            return await self._engine.threads.run(is_password, password, owner.password_hash)

    def _wrong(self, headers: Headers, error: PipoError) -> PipoError:
        """The name is not logged: people type their password there."""
        self._engine.log.warn(f"refused {_peer(headers)}: {error.message}")
        return error

    def _note(self, headers: Headers, what: str) -> None:
        self._engine.log.info(f"{what}, from {_peer(headers)}")


def _peer(headers: Headers) -> str:
    return headers.get(PEER.decode(), "127.0.0.1")
