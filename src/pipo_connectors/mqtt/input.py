"""The running `mqtt` input. When it raises, the runner starts it again with backoff."""

import base64
import functools
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.intake import Intake, Record, Unavailable
from pipo_connectors.capabilities.memory import Memory
from pipo_connectors.capabilities.server import Server
from pipo_connectors.capabilities.trail import Trail
from pipo_connectors.formats.messages import message_data
from pipo_connectors.mqtt.broker import broker_of
from pipo_connectors.mqtt.manifest import SubscribeSettings, filter_problems
from pipo_connectors.mqtt.session import Session
from pipo_connectors.mqtt.subscriber import Message, Subscriber
from pipo_connectors.mqtt.topics import overlap, unshared
from pipo_lang.errors import PipoError
from pipo_lang.values import JsonError, duration_ms, size_in_bytes
from pipo_lang.wording import quoted

__all__ = ["MqttInput"]

_PORTION = 256
_RETRY_MS = 100
_GRACE_MS = 1_000

Arrival = tuple[Message, Record]


class MqttInput:
    def __init__(
        self,
        settings: SubscribeSettings,
        block: object,
        *,
        server: Server,
        intake: Intake,
        memory: Memory,
        clock: Clock,
        trail: Trail,
    ) -> None:
        for problem in filter_problems(settings.topics, is_rendered=True):
            raise PipoError("config", problem.message, hint=problem.hint)
        self._broker = broker_of(settings, server)
        self._origin = self._broker.origin
        self._session = Session(settings, self._origin, memory, clock, trail)
        self._filters = [unshared(each) for each in settings.topics]
        self._settings = settings
        self._intake = intake
        self._clock = clock
        self._trail = trail

    async def run(self) -> NoReturn:
        client_id, clock = await self._session.client_id(), self._clock
        most_bytes = size_in_bytes(self._settings.max_message)
        expiry_s = duration_ms(self._settings.session_expiry) // 1000
        while True:
            subscriber = Subscriber(self._broker, client_id, most_bytes=most_bytes)
            try:
                await clock.in_thread(subscriber.open, expiry_s)
                await self._session.subscribe(subscriber)
                while arrivals := await clock.in_thread(self._receive, subscriber):
                    await self._journal(arrivals, subscriber)
                    self._report_dropped(subscriber)
            finally:
                try:
                    flush = functools.partial(clock.in_thread, subscriber.flush)
                    await clock.see_through(flush, grace=_GRACE_MS)
                finally:
                    subscriber.close()

    async def _journal(self, arrivals: list[Arrival], subscriber: Subscriber) -> None:
        most = _PORTION
        while arrivals:
            portion = arrivals[: min(most, self._intake.capacity)]
            try:
                # A stop between a commit and its acknowledgements would have them come again.
                commit = functools.partial(self._commit, portion, subscriber)
                await self._clock.see_through(commit, grace=_GRACE_MS)
            except Unavailable:
                most = max(len(portion) // 2, 1)
                await self._clock.sleep(_RETRY_MS if len(portion) == 1 else 0)
                if subscriber.failure:  # the broker sends these again
                    arrivals = [each for each in arrivals if not each[0].qos]
            else:
                arrivals, most = arrivals[len(portion) :], min(2 * most, _PORTION)

    async def _commit(self, arrivals: Sequence[Arrival], subscriber: Subscriber) -> None:
        await self._intake.offer([record for _, record in arrivals])
        subscriber.acknowledge([message for message, _ in arrivals])

    def _receive(self, subscriber: Subscriber) -> list[Arrival]:
        return [(message, self._read(message)) for message in subscriber.receive()]

    def _read(self, message: Message) -> Record:
        topic, settings = message.topic, self._settings
        if message.size > len(message.payload):
            why = f"the payload is larger than max_message ({settings.max_message})"
            return self._rejected(message, why)
        if not any(overlap(filter, topic) for filter in self._filters):
            return self._rejected(message, f"the topic {quoted(topic)} fits none of `topics`")
        payload: str | bytes
        try:
            payload = message.payload.decode("utf-8-sig")
        except UnicodeDecodeError:
            if settings.parse != "auto":
                return self._rejected(message, "the payload is not UTF-8, so it needs parse: auto")
            payload = message.payload
        try:
            data = message_data(payload, settings.parse)
        except JsonError as error:
            return self._rejected(message, error.message)
        return Record(data, self._origin, meta={"topic": topic})

    def _rejected(self, message: Message, why: str) -> Record:
        """Its data is the payload as it came: text if it can be."""
        meta = {"topic": message.topic, "decode_error": why}
        if message.size == len(message.payload):
            with suppress(UnicodeDecodeError):
                return Record(message.payload.decode(), self._origin, meta=meta)
        data = {"base64": base64.b64encode(message.payload).decode(), "size": message.size}
        return Record(data, self._origin, meta=meta)

    def _report_dropped(self, subscriber: Subscriber) -> None:
        if dropped := subscriber.dropped:
            subscriber.dropped -= dropped
            message = f"dropped {dropped:,} messages that came at QoS 0 while there was no room"
            hint = "have their sender use QoS 1, or raise buffer.max"
            self._trail.skipped(PipoError("unavailable", message, hint=hint))
