"""The running `websocket` input. When it raises, the runner starts it again with backoff."""

import base64
from collections.abc import Sequence
from typing import NoReturn

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.intake import Intake, Record
from pipo_connectors.capabilities.trail import Trail
from pipo_connectors.capabilities.websockets import WebSockets
from pipo_connectors.formats.messages import message_data
from pipo_connectors.websocket.addresses import address_of
from pipo_connectors.websocket.manifest import WebSocketSettings, websocket_problems
from pipo_lang.errors import PipoError
from pipo_lang.values import JsonError, as_text, size_in_bytes

__all__ = ["WebSocket"]

_SOUND_MS = 10_000  # a server that says goodbye sooner is turning the client away
_LONG = 100_000  # so much is parsed in a thread


class WebSocket:
    def __init__(
        self,
        settings: WebSocketSettings,
        block: object,
        *,
        websockets: WebSockets,
        intake: Intake,
        clock: Clock,
        trail: Trail,
    ) -> None:
        for problem in websocket_problems(settings, is_rendered=True):
            raise PipoError("config", problem.message, hint=problem.hint)
        address = address_of(settings.url)
        assert address
        self._address = address
        self._headers = {name.lower(): as_text(v).strip() for name, v in settings.headers.items()}
        if address.login:
            basic = base64.b64encode(address.login.encode()).decode()
            self._headers.setdefault("authorization", f"Basic {basic}")
        self._settings = settings
        self._websockets = websockets
        self._intake = intake
        self._clock = clock
        self._trail = trail

    async def run(self) -> NoReturn:
        while True:
            began = self._clock.steady()
            await self._listen()
            closed = f"{self._address.origin} closed the connection"
            if self._clock.steady() - began < _SOUND_MS:
                hint = "check the credentials, and what `send` says"
                raise PipoError("connection", f"{closed} soon after it was opened", hint=hint)
            self._trail.log("info", closed)

    async def _listen(self) -> None:
        send, most = self._settings.send, size_in_bytes(self._settings.max_message)
        async with self._websockets.connect(self._address, self._headers, most_bytes=most) as peer:
            self._trail.log("info", f"connected to {self._address.origin}")
            for message in send if isinstance(send, list) else [] if send is None else [send]:
                await peer.send(as_text(message))
            while messages := await peer.receive():
                if sum(map(len, messages)) > _LONG:
                    records, errors = await self._clock.in_thread(self._records, messages)
                else:
                    records, errors = self._records(messages)
                if errors:
                    count = f"{len(errors):,} messages" if errors[1:] else "a message"
                    skipped = f"skipped {count}: {errors[0].message}"
                    hint = "set parse: auto to take other messages as text"
                    self._trail.skipped(PipoError("decode", skipped, hint=hint))
                if records:
                    await self._intake.feed(records)

    def _records(self, messages: Sequence[str | bytes]) -> tuple[list[Record], list[JsonError]]:
        records, errors, source = [], [], self._address.origin
        for message in messages:
            try:
                records.append(Record(message_data(message, self._settings.parse), source))
            except JsonError as error:
                errors.append(error)
        return records, errors
