"""What an input may do with its bot: take updates, and download into the pipeline's own folder."""

import re
from collections.abc import Sequence

import attrs
import msgspec

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.folder import Folder
from pipo_connectors.capabilities.telegram.api import TIMEOUT_S, BotApi, as_json
from pipo_connectors.failures import StepError
from pipo_lang.values import Value

__all__ = ["Inbox", "Update"]

_LARGEST_DOWNLOAD = 20 << 20
_LONGEST_NAME_BYTES = 200
_LONGEST_ENDING = 16
_UNSAFE = re.compile(r"[^\w.-]+|\.(?=\.|pipo\Z)", re.IGNORECASE)


class Update(msgspec.Struct):
    update_id: int
    message: Value = None
    channel_post: Value = None


class _File(msgspec.Struct):
    file_path: str


@attrs.frozen
class Inbox:
    _api: BotApi
    _clock: Clock
    _downloads: Folder
    allow: Sequence[int]  # the bot's own, like `poll_every`
    poll_every: str

    @property
    def bot_id(self) -> str:
        return self._api.bot_id

    async def updates(self, *, offset: int | None, wait_s: int) -> list[Update]:
        """Telegram forgets every update before `offset`."""
        fields: dict[str, Value] = {
            "timeout": wait_s,
            "allowed_updates": ["message", "channel_post"],
        }
        if offset is not None:
            fields["offset"] = offset
        content, timeout_s = as_json(fields), wait_s + TIMEOUT_S
        return await self._api.call("getUpdates", content, list[Update], timeout_s=timeout_s)

    async def download(self, file_id: str, *, name: str, size: int | None) -> str:
        """Give the path of the synced file, or raise `StepError`."""
        if size and size > _LARGEST_DOWNLOAD:
            raise StepError(
                "too_large",
                "Telegram lets no bot download more than 20 MB",
                hint="ask for a smaller file, or a link to it",
            )
        file = await self._api.call("getFile", as_json({"file_id": file_id}), _File)
        content = await self._api.file(file.file_path, at_most=_LARGEST_DOWNLOAD)
        path = self._downloads.absolute(_safe(name))
        await self._clock.in_thread(self._downloads.replace, path, content)
        return path


def _safe(name: str) -> str:
    stem, dot, ending = (name := _UNSAFE.sub("_", name)).rpartition(".")
    if not dot or len(ending.encode()) > _LONGEST_ENDING:
        stem, dot, ending = name, "", ""
    return stem.encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore") + dot + ending
