"""The operations on a home's Telegram bots. No result holds a token."""

from typing import Annotated, Any, Literal, NotRequired, TypedDict

import attrs

from pipo_lang.model.fields import Limits
from pipo_lang.values import UNDEFINED
from pipo_runner.config.bots import BotName
from pipo_runner.operations.arguments import Nothing
from pipo_runner.operations.table import Operation

# Only a field of type Any keeps a null, which here clears.
_TEXT = Limits(type=["string", "null"], maxLength=2000)


@attrs.frozen(kw_only=True)
class NamedBot:
    name: Annotated[BotName, "A bot's name: up to 64 lower-case letters, digits, _ or -."]


@attrs.frozen(kw_only=True)
class SaveBot(NamedBot):
    """What is left out stays as it is. Null or an empty text clears."""

    token: Annotated[Any, "A token from @BotFather, or a reference like env:NAME.", _TEXT] = (
        UNDEFINED
    )
    allow: Annotated[
        Any,
        "A list of up to 1,000 ids, as numbers, of the chats and users that are heard.",
        Limits(
            type=["array", "string", "null"], items={"type": "integer"}, maxItems=1000, maxLength=0
        ),
    ] = UNDEFINED
    poll_every: Annotated[Any, "How long one request waits for a message, such as 25s.", _TEXT] = (
        UNDEFINED
    )
    api: Annotated[Any, "The Bot API's address. To change it, give the token too.", _TEXT] = (
        UNDEFINED
    )
    default: Annotated[bool | None, "Whether it serves the steps that name no bot."] = None
    rename: Annotated[
        BotName | None, "A new name: up to 64 lower-case letters, digits, _ or -."
    ] = None


class Bot(TypedDict):
    name: str
    default: bool
    token: str | None  # only a reference that the owner wrote
    token_in: Literal["keyring", "file", "reference"]  # file: bots.json itself
    bot_id: str | None  # unless the token is a reference
    allow: list[int]
    poll_every: str
    api: str


class Telegram(TypedDict):
    default: str | None
    bots: list[Bot]


class BotList(TypedDict):
    telegram: Telegram
    warning: NotRequired[str]  # what the keyring could not do


class Tested(TypedDict):
    ok: bool
    id: NotRequired[int]
    username: NotRequired[str | None]
    name: NotRequired[str]
    error: NotRequired[str]
    hint: NotRequired[str]


OPERATIONS = (
    Operation("bots", "List the Telegram bots.", Nothing, BotList, "read"),
    Operation("save_bot", "Add a Telegram bot, or change one.", SaveBot, BotList, "edit"),
    Operation("delete_bot", "Remove a Telegram bot.", NamedBot, BotList, "edit"),
    Operation("test_bot", "Ask Telegram who a bot is.", NamedBot, Tested, "operate"),
)
