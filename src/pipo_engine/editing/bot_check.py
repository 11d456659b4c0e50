"""Ask Telegram who a bot is. What comes back is masked, since a server may repeat the token."""

import re
from functools import partial

import msgspec
import trio

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.telegram.api import BotApi, as_json
from pipo_connectors.capabilities.web import Clients, Web
from pipo_connectors.failures import StepError
from pipo_engine.engine import Engine
from pipo_engine.operations.bots import Tested
from pipo_lang.errors import PipoError
from pipo_lang.wording import clipped
from pipo_runner.config.bots import BotSettings
from pipo_runner.config.model import TOKEN
from pipo_runner.live.waiting import now_ms
from pipo_runner.secrets.masking import Masker
from pipo_runner.secrets.providers import resolve_secrets

__all__ = ["check_bot"]

_TIMEOUT_S = 10
_LONGEST_NAME = 200


class _Identity(msgspec.Struct):
    id: int
    first_name: str = ""
    username: str | None = None


async def check_bot(engine: Engine, name: str, bot: BotSettings) -> Tested:
    masker = Masker()
    try:
        token = await _token_of(engine, name, bot)
        masker.learn([("token", token), ("token's secret", token.partition(":")[2])])
        me = await _identity(engine, bot.api, token)
    except (PipoError, StepError) as error:
        return {"ok": False, "error": masker.mask(error.message), "hint": masker.mask(error.hint)}
    return {
        "ok": True,
        "id": me.id,
        "username": me.username and clipped(masker.mask(me.username), _LONGEST_NAME),
        "name": clipped(masker.mask(me.first_name), _LONGEST_NAME),
    }


async def _token_of(engine: Engine, name: str, bot: BotSettings) -> str:
    token = bot.token.strip()
    if not re.fullmatch(TOKEN, token):
        resolve = partial(
            resolve_secrets,
            {f"bots.{name}": token},
            engine.environ,
            folder=engine.home.path,
            others=engine.config.secret_references,
        )
        (token,) = (await engine.threads.run(resolve, abandon=True)).values()
    if not re.fullmatch(TOKEN, token := token.strip()):  # any other secret is sent nowhere
        hint = "copy all of it from @BotFather: digits, a colon, then letters and digits"
        raise PipoError("config", "what its reference names is not a Telegram token", hint=hint)
    return token


async def _identity(engine: Engine, address: str, token: str) -> _Identity:
    clients, clock = Clients(environ=engine.environ), Clock(now_ms, engine.threads.run)
    api = BotApi(Web(clients, [address]), clock, address=address, token=token)
    try:
        with trio.move_on_after(_TIMEOUT_S):
            return await api.call("getMe", as_json({}), _Identity)
    finally:
        await clients.aclose()
    message = f"Telegram did not answer within {_TIMEOUT_S}s, or asks to wait"
    raise PipoError("timeout", message, hint="check the way to Telegram, and try again")
