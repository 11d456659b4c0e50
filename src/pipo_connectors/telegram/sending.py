"""The `telegram` tap and output: one message for each attempt."""

from collections.abc import Sequence

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.telegram.outbox import FileKind, Outbox
from pipo_connectors.failures import StepError
from pipo_connectors.outputs import Write, Written
from pipo_connectors.telegram.cutting import cut, fits
from pipo_connectors.telegram.manifest import TelegramSendSettings
from pipo_lang.values import Value, as_text, write_json

__all__ = ["TelegramOutput", "TelegramTap"]

_LONGEST_TEXT = 4096
_LONGEST_CAPTION = 1024
_FILE_KINDS: tuple[FileKind, ...] = ("photo", "document")


class _Messenger:
    """A setting that renders to nothing never falls back to its default, which may be private."""

    def __init__(self, written: TelegramSendSettings, bot: Outbox, clock: Clock) -> None:
        self._written = written
        self._bot = bot
        self._clock = clock

    async def send(self, settings: dict[str, Value], data: Value, meta: Value) -> Value:
        fields = {"chat_id": self._chat(settings, meta)}
        file = self._file(settings)
        content = data if self._written.text is None else settings.get("text")
        is_structured = isinstance(content, dict | list)
        text = write_json(content) if is_structured else as_text(content)
        mode = None if is_structured else self._written.parse_mode
        if not fits(text, limit := _LONGEST_CAPTION if file else _LONGEST_TEXT):
            text = await self._clock.in_thread(cut, text, limit, mode)
        if mode:
            fields["parse_mode"] = mode
        if file:
            return await self._bot.send_file(*file, fields | ({"caption": text} if text else {}))
        if not text.strip():
            raise _unsendable("the text is empty", "text")
        return await self._bot.send_text(fields | {"text": text})

    def _chat(self, settings: dict[str, Value], meta: Value) -> Value:
        if self._written.chat_id is not None:
            if isinstance(chat := settings.get("chat_id"), int | str) and chat != "":
                return chat
            raise _unsendable("chat_id is not a number or a name", "chat_id")
        if meta["trigger"] != "telegram":
            hint = "set with.chat_id; only a Telegram message brings a chat of its own"
            raise StepError("encode", "this packet came from no chat", hint=hint)
        return int(meta["source"])

    def _file(self, settings: dict[str, Value]) -> tuple[FileKind, str] | None:
        kinds = [kind for kind in _FILE_KINDS if getattr(self._written, kind) is not None]
        files = [(kind, file) for kind in kinds if (file := as_text(settings.get(kind)))]
        if len(files) > 1:
            hint = "keep one of them, or send the other from a second step"
            raise StepError("encode", "a message cannot hold a photo and a document", hint=hint)
        if kinds and not files:
            raise _unsendable("no file is named", kinds[0])
        return files[0] if files else None


def _unsendable(fault: str, setting: str) -> StepError:
    hint = f"check what with.{setting} reads, or filter such packets out"
    return StepError("encode", f"{fault} for this packet", hint=hint)


class TelegramTap:
    def __init__(self, settings: TelegramSendSettings, *, bot: Outbox, clock: Clock) -> None:
        self._messenger = _Messenger(settings, bot, clock)

    async def call(self, settings: dict[str, Value], data: Value, key: str, meta: Value) -> Value:
        await self._messenger.send(settings, data, meta)
        return data


class TelegramOutput:
    def __init__(
        self, settings: TelegramSendSettings, fields: Sequence[str], *, bot: Outbox, clock: Clock
    ) -> None:
        self._messenger = _Messenger(settings, bot, clock)

    async def send(self, writes: Sequence[Write]) -> list[Written]:
        send = self._messenger.send
        return [Written(await send(each.settings, each.record, each.meta)) for each in writes]
