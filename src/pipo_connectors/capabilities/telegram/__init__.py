"""One Telegram bot, as an input or a sending step may use it. Neither ever sees its token."""

from pipo_connectors.capabilities.telegram.api import BotApi
from pipo_connectors.capabilities.telegram.inbox import Inbox
from pipo_connectors.capabilities.telegram.outbox import Outbox

__all__ = ["BotApi", "Inbox", "Outbox"]
