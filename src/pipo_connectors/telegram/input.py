"""The `telegram` input. Telegram may forget a message only once the journal holds it."""

from typing import NoReturn

import msgspec

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.intake import Intake, Record
from pipo_connectors.capabilities.memory import Memory
from pipo_connectors.capabilities.telegram.inbox import Inbox, Update
from pipo_connectors.capabilities.trail import Trail
from pipo_connectors.failures import StepError
from pipo_connectors.telegram.manifest import TelegramInputSettings
from pipo_connectors.telegram.messages import Attached, Message
from pipo_lang.errors import PipoError
from pipo_lang.model.pipeline import Input
from pipo_lang.values import Value, duration_ms
from pipo_lang.wording import quoted

__all__ = ["TelegramInput"]

# After a quiet week Telegram picks the next update's id at random, and an old offset could
# confirm it unseen. An update is kept for a day, so by this age an offset has done its work.
_OFFSET_LASTS_MS = 3 * 24 * 3_600_000
_SHORTEST_POLL_MS = 250
_DOWNLOAD_TRIES = 5
_STRANGERS_KEPT = 1000


class TelegramInput:
    def __init__(
        self,
        settings: TelegramInputSettings,
        block: Input,
        *,
        bot: Inbox,
        intake: Intake,
        memory: Memory,
        clock: Clock,
        trail: Trail,
    ) -> None:
        self.bot_id = bot.bot_id
        self._allowed = frozenset(bot.allow if settings.allow is None else settings.allow)
        self._wait_s = max(1, int(duration_ms(settings.poll_every or bot.poll_every) // 1000))
        self._downloads = settings.download
        self._bot = bot
        self._intake = intake
        self._memory = memory
        self._clock = clock
        self._trail = trail
        self._strangers: set[str] = set()
        self._failed_downloads = 0

    async def run(self) -> NoReturn:
        clock = self._clock
        position: Value = (await self._memory.load(self.bot_id)).get("position")
        while True:
            is_fresh = position and abs(clock.now() - position["at"]) < _OFFSET_LASTS_MS
            offset, asked = position["offset"] if is_fresh else None, clock.steady()
            updates = await self._bot.updates(offset=offset, wait_s=self._wait_s)
            fetched = clock.now()
            for update in updates:
                records = await self._records_of(update)
                position = {"offset": update.update_id + 1, "at": fetched}
                await self._intake.feed(records, marks={"position": position})
            if not updates:  # a server that does not hold the request must not be hammered
                await clock.sleep(asked + _SHORTEST_POLL_MS - clock.steady())

    async def _records_of(self, update: Update) -> list[Record]:
        if not (written := update.message or update.channel_post):
            return []
        try:
            message = msgspec.convert(written, Message)
        except msgspec.ValidationError as error:
            what = f"skipped the update {update.update_id}, which is not a message: {error}"
            self._trail.skipped(PipoError("decode", what, hint="check the bot's `api`"))
            return []
        if not self._hears(message):
            return []
        file: Value = None
        if attached := message.attached:
            file = attached.as_data(await self._download(attached) if self._downloads else None)
        return [Record(message.as_data(file), str(message.chat.id))]

    def _hears(self, message: Message) -> bool:
        chat, sender = message.chat, message.sender
        if chat.id in self._allowed or (sender and sender.id in self._allowed):
            return True
        who = f"chat {chat.id}" + (f", user {sender.id}" if sender else "")
        if who not in self._strangers:
            if len(self._strangers) == _STRANGERS_KEPT:
                self._strangers.clear()
            self._strangers.add(who)
            hint = "to hear them, add an id to the bot's or the input's `allow`, and start again"
            self._trail.skipped(PipoError("forbidden", f"ignoring messages from {who}", hint=hint))
        return False

    async def _download(self, attached: Attached) -> str | None:
        """A passing failure is raised, so the update is fetched again; but not for ever."""
        file, path = attached.file, None
        try:
            name = f"{file.file_unique_id}-{attached.name}"
            path = await self._bot.download(file.file_id, name=name, size=file.file_size)
        except StepError as error:
            self._failed_downloads += 1
            if not error.blames_a_packet and self._failed_downloads < _DOWNLOAD_TRIES:
                raise
            message = f"{quoted(attached.name)} comes without a path: {error.message}"
            self._trail.skipped(PipoError(error.code, message, hint=error.hint))
        self._failed_downloads = 0
        return path
