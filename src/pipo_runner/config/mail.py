"""The mail server that a home's `engine.mail` describes."""

from collections.abc import Callable, Mapping

from pipo_connectors.capabilities.mail import MailServer
from pipo_connectors.email.addresses import require_addresses
from pipo_runner.config.model import MailSettings

__all__ = ["mail_server"]

_TLS_PORT = 465
_SUBMISSION_PORT = 587


def mail_server(
    settings: MailSettings, *, read_secret: Callable[[str, str], str], environ: Mapping[str, str]
) -> MailServer:
    """`read_secret` takes a name and a reference."""
    secure = settings.secure or ("tls" if settings.port == _TLS_PORT else "starttls")
    login = None
    if settings.user and settings.password:
        login = settings.user, read_secret("engine.mail.password", settings.password)
    (sender,) = require_addresses([settings.from_], setting="from")
    return MailServer(
        host=settings.host,
        port=settings.port or (_TLS_PORT if secure == "tls" else _SUBMISSION_PORT),
        secure=secure,
        sender=sender,
        login=login,
        environ=environ,
    )
