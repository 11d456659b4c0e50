"""What a tap or an output may do with its bot: send a text, or a file within its grant."""

from typing import Literal

import attrs
import httpx
import msgspec

from pipo_connectors.capabilities.attachments import Attachments
from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.telegram.api import FILE_TIMEOUT_S, BotApi, as_json
from pipo_connectors.guards.urls import is_web_url
from pipo_lang.values import Value, as_text

__all__ = ["FileKind", "Outbox"]

FileKind = Literal["photo", "document"]

_LARGEST_UPLOAD = {"photo": 10 << 20, "document": 50 << 20}


class _Chat(msgspec.Struct):
    id: int


class _Sent(msgspec.Struct):
    message_id: int
    chat: _Chat

    def as_result(self) -> Value:
        return {"chat_id": self.chat.id, "message_id": self.message_id}


@attrs.frozen
class Outbox:
    _api: BotApi
    _clock: Clock
    _attachments: Attachments

    async def send_text(self, fields: dict[str, Value]) -> Value:
        return (await self._api.call("sendMessage", as_json(fields), _Sent)).as_result()

    async def send_file(self, kind: FileKind, file: str, fields: dict[str, Value]) -> Value:
        """`file` is a path, or a URL that Telegram fetches."""
        if is_web_url(file):
            content = as_json({**fields, kind: file})
        else:
            content = await self._clock.in_thread(self._upload, kind, file, fields)
        sent = await self._api.call(f"send{kind.title()}", content, _Sent, timeout_s=FILE_TIMEOUT_S)
        return sent.as_result()

    def _upload(self, kind: FileKind, path: str, fields: dict[str, Value]) -> tuple[str, bytes]:
        file = self._attachments.read(path, room=_LARGEST_UPLOAD[kind])
        texts = {name: as_text(value) for name, value in fields.items()}
        form = httpx.Request("POST", "", data=texts, files={kind: file})
        return form.headers["content-type"], form.read()
