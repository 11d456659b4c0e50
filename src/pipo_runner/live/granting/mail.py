"""The `mail` of a step that may write to some recipients."""

from collections.abc import Sequence

from pipo_connectors.capabilities.mail import Mail, MailServer
from pipo_connectors.email.addresses import require_addresses
from pipo_connectors.manifest import Grant
from pipo_lang.errors import PipoError
from pipo_runner.config.mail import mail_server
from pipo_runner.live.granting.attachments import attachments_for
from pipo_runner.live.granting.context import Granting, Services
from pipo_runner.live.granting.home_secrets import HomeSecrets

__all__ = ["grant"]


def grant(granting: Granting, grants: Sequence[Grant]) -> dict[str, object]:
    services = granting.services
    fixed = [granting.render(each.target) for each in grants if each.whole]
    named = frozenset(each.mailbox for each in require_addresses(fixed, setting="to"))
    recipients = named if all(each.whole for each in grants) else None
    mail = Mail(services.shared(_server), services.clock, recipients, attachments_for(granting))
    return {"mail": mail}


def _server(services: Services) -> MailServer:
    setting = services.setting
    if not setting.config.engine.mail:
        raise PipoError(
            "config",
            "this home has no mail server",
            hint=f"add engine.mail, with host and from, to {setting.home.config_file}",
        )
    read_secret = services.shared(HomeSecrets).read
    return mail_server(setting.config.engine.mail, read_secret=read_secret, environ=setting.environ)
