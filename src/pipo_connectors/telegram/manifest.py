"""The settings of the `telegram` input, tap and output."""

import functools
from typing import Annotated, Literal

import attrs

from pipo_connectors.guards.urls import compile_url, is_web_url
from pipo_connectors.manifest import Grant, Manifest, OutputManifest, TapManifest
from pipo_connectors.outputs import Write
from pipo_connectors.telegram.markup import compile_message
from pipo_lang.expressions.closures import Compiled
from pipo_lang.expressions.syntax import Parse
from pipo_lang.model.fields import PATH, SECRET, AuthorText, Duration, Shape
from pipo_lang.templates import compile_fields, compile_template
from pipo_lang.templates.rendering import Compiler
from pipo_lang.values import Value, as_text

__all__ = [
    "TELEGRAM_INPUT",
    "TELEGRAM_OUTPUT",
    "TELEGRAM_TAP",
    "TelegramInputSettings",
    "TelegramSendSettings",
]

BotName = Annotated[
    str, Shape(r"^[a-z0-9][a-z0-9_-]*$", "a lower-case letter or digit, then also _ or -")
]


@attrs.frozen(kw_only=True)
class BotChoice:
    bot: Annotated[BotName | None, "One of the home's bots. Default: its default bot."] = None
    token: Annotated[
        str | None,
        "A token, in place of the bot's own.",
        AuthorText("a token is read at start; route to one step for each bot"),
        SECRET,
    ] = None


@attrs.frozen(kw_only=True)
class TelegramInputSettings(BotChoice):
    """Receive the messages that allowed people send to a Telegram bot."""

    allow: Annotated[
        list[int] | None, "The chats and users that are heard. Default: the bot's own list."
    ] = None
    poll_every: Annotated[
        Duration | None, "How long one request waits for a message. Default: the bot's, or 25s."
    ] = None
    download: Annotated[bool, "Save attached files."] = True


@attrs.frozen(kw_only=True)
class TelegramSendSettings(BotChoice):
    """Send a Telegram message for each packet. After a crash it may be sent again."""

    chat_id: Annotated[int | str | None, "The chat. Default: the one the packet came from."] = None
    text: Annotated[str | None, "The message or caption. Default: the data."] = None
    photo: Annotated[str | None, "A picture to send: a path or a URL.", PATH] = None
    document: Annotated[str | None, "A file to send: a path or a URL.", PATH] = None
    parse_mode: Annotated[
        Literal["Markdown", "MarkdownV2", "HTML"] | None, "The text's markup. Default: none."
    ] = None


def _bot_grant(settings: BotChoice) -> Grant:
    # Grants are shown to people, so a token never becomes a target.
    return Grant("bot", "" if settings.token else settings.bot or "default")


def _sending_grants(settings: TelegramSendSettings) -> list[Grant]:
    # Telegram itself fetches a URL.
    files = (file for file in (settings.photo, settings.document) if file and not is_web_url(file))
    return [_bot_grant(settings), *(Grant("read", file) for file in files)]


def _compile_file(template: str, parse: Parse) -> Compiled:
    as_path, as_url = compile_template(template, parse), compile_url(template, parse)
    return lambda scope: as_url(scope) if is_web_url(as_text(file := as_path(scope))) else file


def _compile(block: dict[str, Value], parse: Parse) -> Compiled:
    compilers: dict[str, Compiler] = {"photo": _compile_file, "document": _compile_file}
    if mode := block.get("parse_mode"):
        compilers["text"] = functools.partial(compile_message, mode=mode)
    return compile_fields(block, parse, compilers)


TELEGRAM_INPUT = Manifest(
    settings=TelegramInputSettings,
    grants=lambda settings: [_bot_grant(settings)],
    implementation="pipo_connectors.telegram.input:TelegramInput",
    sample={
        "message_id": 1,
        "date": "2026-01-01T00:00:00.000Z",
        "chat_id": 1001,
        "chat_type": "private",
        "from": {"id": 1001, "username": "ada", "name": "Ada Lovelace"},
        "text": "Hello",
        "file": None,
    },
)
TELEGRAM_TAP = TapManifest(
    settings=TelegramSendSettings,
    starter={"chat_id": "0", "text": "${json(data)}"},
    grants=_sending_grants,
    compile=_compile,
    implementation="pipo_connectors.telegram.sending:TelegramTap",
)
TELEGRAM_OUTPUT = OutputManifest(
    settings=TelegramSendSettings,
    starter={"chat_id": "0", "text": "${json(data)}"},
    grants=_sending_grants,
    compile=_compile,
    prepare=lambda settings, data, unit_id: Write(unit_id, "telegram", settings.get("text", data)),
    blocks=False,
    implementation="pipo_connectors.telegram.sending:TelegramOutput",
)
