"""Outgoing mail. `MailServer` sends any `Letter`; a step gets `Mail`, which keeps to its grant."""

from pipo_connectors.capabilities.mail.letters import Letter
from pipo_connectors.capabilities.mail.sending import Mail
from pipo_connectors.capabilities.mail.smtp import MailServer

__all__ = ["Letter", "Mail", "MailServer"]
