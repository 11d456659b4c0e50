"""Send the owner a mail through `engine.mail`."""

from contextlib import suppress
from typing import TYPE_CHECKING

import trio

from pipo_engine.access.tokens import new_token
from pipo_engine.engine import Engine
from pipo_lang.errors import PipoError
from pipo_runner.live.waiting import now_ms

if TYPE_CHECKING:
    from pipo_connectors.capabilities.mail import MailServer

__all__ = ["Mailer", "mailbox_in"]

_CHECK_AWAITED_S = 2


class Mailer:
    """The server's password is read for each mail, so a corrected one needs no restart."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._is_usable = False
        self._checked: trio.Event | None = None

    async def is_usable(self) -> bool:
        """As last found. Only the first call looks, and a slow keyring does not hold it up."""
        if self._checked is None:
            self._checked = trio.Event()
            self._engine.nursery.start_soon(self._check, self._checked)
        with trio.move_on_after(_CHECK_AWAITED_S):
            await self._checked.wait()
        return self._is_usable

    async def send(self, mailbox: str, subject: str, text: str) -> None:
        """Raises `invalid_state` if mail is not set up, and `mail_failed`."""
        server = await self._server()

        def send() -> None:
            from pipo_connectors.capabilities.mail import Letter
            from pipo_connectors.email.addresses import Address

            to = [Address(mailbox_in(mailbox))]  # owner.json may have been edited
            server.send(Letter(key=new_token(), time=now_ms(), to=to, subject=subject, text=text))

        try:
            await self._engine.threads.run(send, abandon=True)
        except PipoError as error:
            hint = "check the owner's address, and engine.mail in config.yaml"
            message = self._engine.masker.mask(error.message)
            raise PipoError("mail_failed", message, hint=hint) from None

    async def _check(self, checked: trio.Event) -> None:
        with suppress(PipoError):
            await self._server()
        checked.set()

    async def _server(self) -> "MailServer":
        engine = self._engine
        if not (settings := engine.config.engine.mail):
            hint = "add engine.mail, with host and from, to config.yaml, and restart the engine"
            raise PipoError("invalid_state", "this engine has no mail server", hint=hint)

        def make() -> "MailServer":
            from pipo_runner.config.mail import mail_server

            return mail_server(settings, read_secret=self._read_secret, environ=engine.environ)

        try:
            server = await engine.threads.run(make, abandon=True)
        except PipoError as error:
            self._is_usable = False
            engine.log.warn(message := f"mail is off: {error.message}")
            raise PipoError("invalid_state", message, hint=error.hint) from None
        self._is_usable = True
        return server

    def _read_secret(self, name: str, reference: str) -> str:
        from pipo_runner.secrets.providers import resolve_secrets

        engine = self._engine
        others = engine.config.secret_references
        read = resolve_secrets(
            {name: reference}, engine.environ, folder=engine.home.path, others=others
        )
        engine.masker.learn(read.items())
        return read[name]


def mailbox_in(text: str) -> str:
    """Raises `bad_request` unless it is one address, with no name."""
    from pipo_connectors.email.addresses import addresses_in

    found = addresses_in(text)
    if not found or len(found) > 1 or found[0].name:
        raise PipoError("bad_request", "'email' is not one address", hint="write name@example.com")
    return found[0].mailbox
