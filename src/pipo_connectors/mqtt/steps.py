"""The `mqtt` output and tap. A message counts once the broker has acknowledged it."""

from collections.abc import Sequence

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.server import Server
from pipo_connectors.mqtt.broker import broker_of
from pipo_connectors.mqtt.manifest import PublishSettings
from pipo_connectors.mqtt.publisher import Publication, Publisher
from pipo_connectors.outputs import Announce, Write, Written
from pipo_lang.values import Value, as_text

__all__ = ["MqttOutput", "MqttTap"]

_MOST_REMEMBERED = 10_000


class MqttOutput:
    def __init__(self, settings: PublishSettings, fields: Sequence[str], *, server: Server) -> None:
        self._publisher = _publisher(settings, server)
        # What the broker took of a group that failed. The group comes again, in halves.
        self._taken: dict[tuple[str, int], None] = {}

    def write(self, writes: Sequence[Write], announce: Announce) -> list[Written]:
        messages = [_publication(write.settings, write.record) for write in writes]
        marks = [(w.key, hash(message)) for w, message in zip(writes, messages, strict=True)]
        due = [place for place, mark in enumerate(marks) if mark not in self._taken]
        while len(self._taken) > _MOST_REMEMBERED:
            del self._taken[next(iter(self._taken))]
        if due:
            self._publisher.publish(
                [messages[place] for place in due],
                lambda index: self._taken.setdefault(marks[due[index]]),
            )
        for mark in marks:
            self._taken.pop(mark, None)
        return [Written({"topic": message.topic}) for message in messages]

    def close(self) -> None:
        self._publisher.close()


class MqttTap:
    def __init__(self, settings: PublishSettings, *, server: Server, clock: Clock) -> None:
        self._publisher = _publisher(settings, server)
        self._clock = clock

    async def call(self, settings: dict[str, Value], data: Value, key: str, meta: Value) -> Value:
        message = _publication(settings, settings.get("payload", data))
        await self._clock.in_thread(self._publisher.publish, [message])
        return data

    def close(self) -> None:
        self._publisher.close()


def _publisher(settings: PublishSettings, server: Server) -> Publisher:
    client_id = settings.client_id and server.fixed(settings.client_id)
    return Publisher(broker_of(settings, server), client_id)


def _publication(settings: dict[str, Value], record: Value) -> Publication:
    payload = b"" if record is None else as_text(record).encode()
    return Publication(settings["topic"], payload, settings.get("retain") is True)
