"""What a request makes of a home's bots. Pure, and no error repeats a value."""

import re

import attrs

from pipo_engine.operations.bots import SaveBot
from pipo_lang.checking.shape import violations_of
from pipo_lang.errors import PipoError
from pipo_lang.model.structure import structure
from pipo_lang.values import UNDEFINED, Value, duration_ms
from pipo_lang.wording import listed, quoted
from pipo_runner.config.bots import BotSettings, TelegramBots
from pipo_runner.config.model import TOKEN

__all__ = ["as_written", "bot_named", "with_bot", "without_bot"]

_SETTABLE = ("token", "allow", "poll_every", "api")
_USUAL = attrs.asdict(BotSettings(token=""))


def bot_named(telegram: TelegramBots, name: str) -> BotSettings:
    if name not in telegram.bots:
        hint = f"use {listed(telegram.bots)}" if telegram.bots else "add one first"
        raise PipoError("not_found", f"there is no Telegram bot {quoted(name)}", hint=hint)
    return telegram.bots[name]


def with_bot(telegram: TelegramBots, change: SaveBot) -> TelegramBots:
    name = change.rename or change.name
    if name != change.name:
        bot_named(telegram, change.name)
        if name in telegram.bots:
            hint = "choose another name, or delete that bot first"
            raise PipoError("conflict", f"there is a bot {quoted(name)} already", hint=hint)
    changed = telegram.bots | {change.name: _changed(telegram.bots.get(change.name), change)}
    bots = {name if each == change.name else each: bot for each, bot in changed.items()}
    default = telegram.default_name or change.name
    if change.default or default == change.name:
        others = (each for each in bots if each != name)
        default = next(others, name) if change.default is False else name
    return TelegramBots(default=default, bots=bots)


def without_bot(telegram: TelegramBots, name: str) -> TelegramBots:
    bot_named(telegram, name)
    bots = {each: bot for each, bot in telegram.bots.items() if each != name}
    default = telegram.default if telegram.default in bots else next(iter(bots), None)
    return TelegramBots(default=default, bots=bots)


def as_written(telegram: TelegramBots) -> Value:
    """All of bots.json."""
    default = {"default": telegram.default} if telegram.default else {}
    bots = {name: _without_defaults(bot) for name, bot in telegram.bots.items()}
    return {"telegram": {**default, "bots": bots}}


def _without_defaults(bot: BotSettings) -> dict[str, Value]:
    return {key: value for key, value in attrs.asdict(bot).items() if value != _USUAL[key]}


def _changed(old: BotSettings | None, change: SaveBot) -> BotSettings:
    written = _without_defaults(old) if old else {}
    for key in _SETTABLE:
        if (value := getattr(change, key)) is not UNDEFINED:
            written[key] = _trimmed(key, value) if isinstance(value, str) else value
    written = {key: value for key, value in written.items() if value}
    if "token" not in written:
        hint = "give the token from @BotFather, or a reference like env:NAME"
        raise PipoError("bad_request", "a bot needs a token", hint=hint)
    for finding in violations_of(written, BotSettings, ()):
        raise PipoError("bad_request", finding.message, hint=finding.hint)
    new = structure(written, BotSettings)
    if change.poll_every is not UNDEFINED and duration_ms(new.poll_every) < 1000:
        raise PipoError("bad_request", "'poll_every' is too short", hint="give 1s or more")
    if re.search(f"/bot{TOKEN}", new.api):  # as Telegram's own manual writes the address
        raise PipoError("bad_request", "'api' holds a token", hint="end it before /bot<token>")
    if old and change.token is UNDEFINED and new.api.rstrip("/") != old.api.rstrip("/"):
        message = "a stored token is not sent to a new address"
        raise PipoError("bad_request", message, hint="give the token again, with the new api")
    return new


def _trimmed(key: str, text: str) -> str:
    if not (text := text.strip()).isprintable():
        hint = "give it as one line of plain text"
        raise PipoError("bad_request", f"{quoted(key)} holds a control character", hint=hint)
    return text
