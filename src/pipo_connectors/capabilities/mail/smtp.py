"""Hand a letter to an SMTP server, for all of its recipients or for none. This blocks."""

import base64
import functools
import smtplib
import ssl
from collections.abc import Mapping
from contextlib import closing, suppress
from typing import Literal

import attrs

from pipo_connectors.capabilities.certificates import trust_authorities
from pipo_connectors.capabilities.mail.letters import Letter
from pipo_connectors.email.addresses import Address
from pipo_connectors.failures import FailureType, StepError
from pipo_lang.wording import clipped

__all__ = ["MailServer"]

_CHECK_SETTINGS = "check engine.mail in config.yaml"
_LATER = "set on_error.retry to try again later"
_CONTINUE = 334
_CLOSING = 421
_NEEDS_LOGIN = 530
_TOO_LARGE = 552

Reply = tuple[int, bytes]


@attrs.frozen(kw_only=True)
class MailServer:
    host: str
    port: int
    secure: Literal["tls", "starttls", "none"]
    sender: Address
    login: tuple[str, str] | None = attrs.field(default=None, repr=False)  # user, password
    environ: Mapping[str, str] = attrs.field(factory=dict, repr=False)  # for SSL_CERT_FILE
    reply_timeout_s: float = 30

    def send(self, letter: Letter) -> str:
        """Give the Message-ID once the server has taken the letter on, or raise `StepError`."""
        content = letter.on_the_wire(self.sender)
        try:
            with closing(self._connect()) as session:
                self._introduce(session)
                self._address(session, letter)
                try:
                    reply = session.data(content)
                except smtplib.SMTPDataError as error:
                    reply = _reply_in(error)
                if not _is_yes(reply):
                    raise _refusal(reply, "the mail", blames="mail")
                with suppress(OSError):  # it is sent, however the goodbye goes
                    session.quit()
        except smtplib.SMTPResponseException as error:
            raise _refusal(_reply_in(error), "the connection") from None
        except (OSError, UnicodeError) as error:
            raise self._failure(error) from None
        return letter.message_id(self.sender)

    @functools.cached_property
    def _tls(self) -> ssl.SSLContext:
        return trust_authorities(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), self.environ)

    def _connect(self) -> smtplib.SMTP:
        # Left to itself, the library looks this machine's name up, which can take long.
        name, timeout = self.sender.mailbox.partition("@")[2], self.reply_timeout_s
        if self.secure == "tls":
            return smtplib.SMTP_SSL(self.host, self.port, name, timeout=timeout, context=self._tls)
        return smtplib.SMTP(self.host, self.port, name, timeout=timeout)

    def _introduce(self, session: smtplib.SMTP) -> None:
        session.ehlo_or_helo_if_needed()
        if self.secure == "starttls":
            if not session.has_extn("starttls"):
                message = "the mail server does not offer STARTTLS, so nothing was sent"
                raise StepError("connection", message, hint=f"{_CHECK_SETTINGS}: port and secure")
            session.starttls(context=self._tls)
            session.ehlo_or_helo_if_needed()
        if self.login and not _is_yes(reply := _log_in(session, *self.login)):
            raise _refusal(reply, "the login")

    def _address(self, session: smtplib.SMTP, letter: Letter) -> None:
        if not _is_yes(reply := session.docmd("MAIL", f"FROM:<{self.sender.mailbox}>")):
            raise _refusal(reply, f"the sender {self.sender.mailbox}")
        # One refusal stops the mail for all, or a retry would send the others theirs again.
        for mailbox in dict.fromkeys(each.mailbox for each in letter.to):
            if not _is_yes(reply := session.docmd("RCPT", f"TO:<{mailbox}>")):
                raise _refusal(reply, f"the recipient {mailbox}", blames="recipient")

    def _failure(self, error: Exception) -> StepError:
        server = f"the mail server {self.host}:{self.port}"
        if isinstance(error, ssl.SSLCertVerificationError):
            message = f"the certificate of {server} is not trusted ({error.verify_message})"
            hint = "for a private authority, name its PEM file in SSL_CERT_FILE"
            return StepError("connection", message, hint=hint)
        hint = f"{_CHECK_SETTINGS}, and {_LATER}"
        if isinstance(error, TimeoutError) or isinstance(error.__context__, TimeoutError):
            message = f"{server} did not answer within {self.reply_timeout_s:g}s"
            return StepError("timeout", message, hint=hint)
        why = clipped(getattr(error, "strerror", None) or str(error), 200)
        return StepError("connection", f"{server} cannot be used: {why}", hint=hint)


def _log_in(session: smtplib.SMTP, user: str, password: str) -> Reply:
    """The library's own login can send only ASCII."""
    offered = session.esmtp_features.get("auth", "").upper().split()
    if "PLAIN" in offered:
        return session.docmd("AUTH", "PLAIN " + _base64(f"\0{user}\0{password}"))
    if "LOGIN" not in offered:
        message = "the mail server offers neither the PLAIN nor the LOGIN way to log in"
        raise StepError("connection", message, hint=f"{_CHECK_SETTINGS}: secure and user")
    reply = session.docmd("AUTH", "LOGIN")
    for answer in (user, password):
        if reply[0] == _CONTINUE:
            reply = session.docmd(_base64(answer))
    return reply


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def _is_yes(reply: Reply) -> bool:
    return 200 <= reply[0] < 300


def _reply_in(error: smtplib.SMTPResponseException) -> Reply:
    said = error.smtp_error
    return error.smtp_code, said.encode() if isinstance(said, str) else said


def _refusal(
    reply: Reply, what: str, *, blames: Literal["recipient", "mail"] | None = None
) -> StepError:
    """What would stop every mail counts as `connection`, so that the outage guard sees it.

    The code is no `status`: that is HTTP's, where 5xx means an outage and not a final no.
    """
    code, said = reply[0], clipped(" ".join(reply[1].decode(errors="replace").split()), 300)
    type: FailureType = "connection"
    hint = _LATER if 400 <= code < 500 else _CHECK_SETTINGS
    if blames and code >= 500 and code != _NEEDS_LOGIN:
        type = "too_large" if (blames, code) == ("mail", _TOO_LARGE) else "constraint"
        hint = f"nobody got it; correct the {blames}, then send it again"
    elif blames == "recipient" and 400 <= code < 500 and code != _CLOSING:
        type, hint = "status", f"nobody got it; {_LATER}"
    message = f"the mail server refused {what}: {code} {said}"
    return StepError(type, message, hint=hint, also=(f"smtp_{code}",))
