"""What a home's bots.json may say, and which bot a step gets."""

from typing import Annotated

import attrs

from pipo_lang.errors import PipoError
from pipo_lang.model.fields import Duration, Shape
from pipo_lang.wording import listed, quoted
from pipo_runner.config.model import REFERENCE, TOKEN, WebAddress

__all__ = ["BotSettings", "Bots", "BotsFile", "TelegramBots"]

BotName = Annotated[
    str,
    Shape(
        r"^[a-z0-9][a-z0-9_-]{0,63}$",
        "a lower-case letter or digit, then up to 63 of those, _ or -",
    ),
]


@attrs.frozen(kw_only=True)
class BotSettings:
    token: Annotated[
        str,
        Shape(f"^({TOKEN}|{REFERENCE})$", "a token from @BotFather, or a reference like env:NAME"),
    ]
    allow: Annotated[list[int], "The ids of the chats and users that are heard."] = attrs.Factory(
        list
    )
    poll_every: Annotated[Duration, "How long one request waits for a message."] = "25s"
    api: Annotated[WebAddress, "Where the Bot API is reached."] = "https://api.telegram.org"


@attrs.frozen(kw_only=True)
class TelegramBots:
    default: Annotated[BotName | None, "For a step that names none. Default: the first."] = None
    bots: dict[BotName, BotSettings] = attrs.Factory(dict)

    @property
    def default_name(self) -> str | None:
        return self.default or next(iter(self.bots), None)


@attrs.frozen(kw_only=True)
class BotsFile:
    telegram: TelegramBots = attrs.Factory(TelegramBots)


@attrs.frozen(kw_only=True)
class Bots:
    """The file as it was at a start. Damage matters only once a step asks for a bot."""

    telegram: TelegramBots = attrs.Factory(TelegramBots)
    damage: str | None = None
    secret_references: list[str] = attrs.Factory(list)

    def choose(self, name: str | None, *, file: str) -> tuple[str, BotSettings]:
        if self.damage:
            raise PipoError("config", self.damage, hint="correct the file, then start again")
        bots = self.telegram.bots
        chosen = name or self.telegram.default_name
        if chosen and chosen in bots:
            return chosen, bots[chosen]
        entry = f'"{name or "main"}": {{"token": "env:BOT_TOKEN", "allow": []}}'
        raise PipoError(
            "config",
            f"there is no Telegram bot {quoted(name)}" if name else "no Telegram bot is set up",
            hint=f"use {listed(bots)}, or add {entry} to {file}"
            if bots
            else f'write {{"telegram": {{"bots": {{{entry}}}}}}} to {file}, or set with.token',
        )
