"""The `bot` of a Telegram step. An input's can only listen, and any other's can only send."""

import re
from collections.abc import Sequence

from pipo_connectors.capabilities.telegram import BotApi, Inbox, Outbox
from pipo_connectors.manifest import Grant
from pipo_lang.errors import PipoError
from pipo_lang.values import as_text
from pipo_lang.wording import quoted
from pipo_runner.config.bots import BotSettings
from pipo_runner.config.model import TOKEN
from pipo_runner.control.registry import read_entries
from pipo_runner.live.granting.attachments import attachments_for, downloads_of
from pipo_runner.live.granting.context import Granting, Services
from pipo_runner.live.granting.home_secrets import HomeSecrets
from pipo_runner.live.granting.web import web_for

__all__ = ["grant"]

_ONE_READER = "Telegram gives a bot's messages to one reader"


def grant(granting: Granting, grants: Sequence[Grant]) -> dict[str, object]:
    services, is_input = granting.services, granting.step in granting.graph.pipeline.named_inputs
    token, bot = _chosen(granting, is_input=is_input)
    api = BotApi(web_for(services, [bot.api]), services.clock, address=bot.api, token=token)
    if not is_input:
        return {"bot": Outbox(api, services.clock, attachments_for(granting))}
    _require_only_reader(granting, api.bot_id)
    downloads = downloads_of(granting, writable=True)
    return {"bot": Inbox(api, services.clock, downloads, bot.allow, bot.poll_every)}


def _chosen(granting: Granting, *, is_input: bool) -> tuple[str, BotSettings]:
    services, written = granting.services, granting.settings
    whose, bot = "with.token", BotSettings(token="")
    if written.bot or written.token is None:
        name, bot = services.setting.bots.choose(written.bot, file=services.setting.home.bots_file)
    if written.token is not None:
        token = as_text(written.token) if is_input else granting.render(written.token)
    else:
        whose, token = f"the token of the bot {quoted(name)}", bot.token
        if not re.fullmatch(TOKEN, token):
            token = services.shared(HomeSecrets).read(f"bots.{name}", token)
    if not re.fullmatch(TOKEN, token := token.strip()):
        raise PipoError(
            "config",
            f"{whose} is not a Telegram token" if token else f"{whose} is empty",
            hint="copy all of it from @BotFather: digits, a colon, then letters and digits",
        )
    services.masker.learn([("telegram token", token)])
    return token, bot


def _require_only_reader(granting: Granting, bot_id: str) -> None:
    services, own = granting.services, granting.graph.plan.name
    for entry in read_entries(services.setting.home):
        if entry.pipeline != own and bot_id in (entry.telegram_bots or ()) and entry.is_alive:
            raise PipoError(
                "conflict",
                f"the bot {bot_id} is already polled by the pipeline {quoted(entry.pipeline)}",
                hint=f"{_ONE_READER}: run `pipo stop {entry.pipeline}`, or use another bot",
            )
    readers = services.shared(_readers)
    for other in granting.graph.pipeline.named_inputs:
        if other == granting.step:
            break
        if readers.get(other) == bot_id:
            raise PipoError(
                "conflict",
                f"the bot {bot_id} is already polled by the input {quoted(other)}",
                hint=f"{_ONE_READER}: keep one input, and route its messages",
            )
    readers[granting.step] = bot_id


def _readers(services: Services) -> dict[str, str]:
    """Bot ids, by input."""
    return {}
