"""Read and rewrite bots.json. Blocking. A damaged file is refused, and left as it is."""

import re

import attrs

from pipo_engine.editing.bot_changes import as_written, bot_named, with_bot, without_bot
from pipo_engine.editing.bot_tokens import BotTokens, id_of_kept
from pipo_engine.operations.bots import Bot, BotList, SaveBot
from pipo_engine.private_files import locked, write_private
from pipo_lang.errors import PipoError
from pipo_lang.loading import YamlError, load
from pipo_lang.values import UNDEFINED, write_json_indented
from pipo_runner.config.bots import BotSettings, TelegramBots
from pipo_runner.config.loading import load_bots
from pipo_runner.config.model import TOKEN
from pipo_runner.home import Home

__all__ = ["BotStore"]


class BotStore:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._tokens = BotTokens(home)

    def all(self) -> BotList:
        return _shown(self._read())

    def one(self, name: str) -> BotSettings:
        return bot_named(self._read(), name)

    def save(self, change: SaveBot) -> BotList:
        with locked(self._home, "bots"):
            old = self._read()
            new, name = with_bot(old, change), change.rename or change.name
            token = "" if change.token is UNDEFINED else new.bots[name].token
            if id_of_kept(token):
                hint = "give the token itself, from @BotFather"
                raise PipoError("bad_request", "that keyring entry is Pipo's own", hint=hint)
            if not re.fullmatch(TOKEN, token):
                return self._replace(old, new)
            if not (reference := self._tokens.keep(token)):
                path = self._home.bots_file
                note = f"there is no keyring, so the token is in {path}, which only its user reads"
                return self._replace(old, new) | {"warning": note}
            new.bots[name] = attrs.evolve(new.bots[name], token=reference)
            try:
                return self._replace(old, new)
            except PipoError:
                if reference not in _tokens_of(self._read()):
                    self._tokens.forget(reference)
                raise

    def delete(self, name: str) -> BotList:
        with locked(self._home, "bots"):
            old = self._read()
            return self._replace(old, without_bot(old, name))

    def _read(self) -> TelegramBots:
        bots = load_bots(self._home)
        if bots.damage:
            raise PipoError("config", bots.damage, hint="correct the file; it was left as it is")
        return bots.telegram

    def _replace(self, old: TelegramBots, new: TelegramBots) -> BotList:
        text = f"{write_json_indented(as_written(new))}\n"
        try:
            load(text)
        except YamlError as error:
            message = f"bots.json could not be read back: {error.message}"
            raise PipoError("bad_request", message, hint="keep fewer bots or ids") from None
        write_private(self._home.bots_file, text)
        shown = _shown(new)
        for unused in _tokens_of(old) - _tokens_of(new):
            if trouble := self._tokens.forget(unused):
                shown["warning"] = trouble
        return shown


def _tokens_of(telegram: TelegramBots) -> set[str]:
    return {bot.token for bot in telegram.bots.values()}


def _shown(telegram: TelegramBots) -> BotList:
    default = telegram.default_name
    bots = [_bot_shown(name, bot, default) for name, bot in telegram.bots.items()]
    return {"telegram": {"default": default, "bots": bots}}


def _bot_shown(name: str, bot: BotSettings, default: str | None) -> Bot:
    is_raw = re.fullmatch(TOKEN, bot.token.strip())
    bot_id = bot.token.partition(":")[0] if is_raw else id_of_kept(bot.token)
    return {
        "name": name,
        "default": name == default,
        "token": None if bot_id else bot.token,
        "token_in": "file" if is_raw else "keyring" if bot_id else "reference",
        "bot_id": bot_id,
        "allow": bot.allow,
        "poll_every": bot.poll_every,
        "api": bot.api,
    }
