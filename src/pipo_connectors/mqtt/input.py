"""The running `mqtt` input. When it raises, the runner starts it again with backoff."""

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
_HINTS = {
    "decode": "set parse: auto to take other payloads as they are",
    "too_large": "raise max_message",
    "unwanted": "nothing is needed if its filter was removed from `topics`",
}

Arrival = tuple[Message, Record | PipoError]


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
                    self._report(arrivals, subscriber)
                    await self._journal(arrivals, subscriber)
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
        if records := [read for _, read in arrivals if isinstance(read, Record)]:
            await self._intake.offer(records)
        subscriber.acknowledge([message for message, _ in arrivals])

    def _receive(self, subscriber: Subscriber) -> list[Arrival]:
        return [(message, self._read(message)) for message in subscriber.receive()]

    def _read(self, message: Message) -> Record | PipoError:
        topic = message.topic
        if not any(overlap(filter, topic) for filter in self._filters):
            return _skip("unwanted", topic, "it fits none of the filters")
        if message.payload is None:
            return _skip("too_large", topic, f"it is larger than {self._settings.max_message}")
        payload: str | bytes = message.payload
        with suppress(UnicodeDecodeError):
            payload = message.payload.decode("utf-8-sig")
        try:
            data = message_data(payload, self._settings.parse)
        except JsonError as error:
            return _skip("decode", topic, error.message)
        return Record(data, self._origin, meta={"topic": topic})

    def _report(self, arrivals: Sequence[Arrival], subscriber: Subscriber) -> None:
        errors = [read for _, read in arrivals if isinstance(read, PipoError)]
        for code in dict.fromkeys(error.code for error in errors):
            first, *others = (error for error in errors if error.code == code)
            more = f", and {len(others):,} more like it" if others else ""
            self._trail.skipped(PipoError(code, first.message + more, hint=first.hint))
        if dropped := subscriber.dropped:
            subscriber.dropped -= dropped
            message = f"dropped {dropped:,} messages that came at QoS 0 while there was no room"
            hint = "have their sender use QoS 1, or raise buffer.max"
            self._trail.skipped(PipoError("unavailable", message, hint=hint))


def _skip(code: str, topic: str, why: str) -> PipoError:
    return PipoError(code, f"skipped a message on {quoted(topic)}: {why}", hint=_HINTS[code])
