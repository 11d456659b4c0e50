"""A connection that receives. It holds what is not journaled yet, within a bound.

paho's thread never waits for the journal, so a full buffer does not stop the keepalive. What
holds the broker back is that it gets no acknowledgements.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from pipo_connectors.failures import StepError
from pipo_connectors.mqtt.broker import Broker
from pipo_connectors.mqtt.connection import Connection

__all__ = ["Message", "Subscriber"]

_WINDOW = 1024  # unacknowledged messages; it replaces mosquitto's own 20
_MOST_WAITING_BYTES = 16 << 20  # also since mosquitto 2.0 overshoots that window
_OVERHEAD_BYTES = 256
_SAMPLE_BYTES = 768
_NEVER_EXPIRES = 0xFFFF_FFFF
_GOODBYE_S = 0.5


class Message(NamedTuple):
    mid: int
    qos: int
    topic: str
    payload: bytes  # only its beginning, if it is too large
    size: int


class Subscriber(Connection):
    def __init__(self, broker: Broker, client_id: str, *, most_bytes: int) -> None:
        super().__init__(broker, client_id)
        self.dropped = 0  # messages at QoS 0 for which there was no room
        self._most_bytes = most_bytes
        self._waiting: list[Message] = []
        self._size = 0
        self._has_overflowed = False
        self._has_acknowledged = False
        self._client.on_message = self._on_message

    def open(self, session_expiry_s: int) -> None:
        properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        properties.SessionExpiryInterval = min(session_expiry_s, _NEVER_EXPIRES)
        properties.ReceiveMaximum = _WINDOW
        self._open(clean_start=False, properties=properties)

    def subscribe(self, filters: Sequence[str], backfilled: Collection[str]) -> list[ReasonCode]:
        """One filter at a time, since brokers limit how many a request may hold."""
        reasons = []
        for filter in filters:
            retained = (
                SubscribeOptions.RETAIN_SEND_IF_NEW_SUB
                if filter in backfilled
                else SubscribeOptions.RETAIN_DO_NOT_SEND
            )
            options = SubscribeOptions(qos=1, retainHandling=retained)
            reasons += self._answer_to(self._client.subscribe(filter, options=options)[1])
        return reasons

    def unsubscribe(self, filters: Sequence[str]) -> None:
        for filter in filters:
            self._answer_to(self._client.unsubscribe(filter)[1])

    def receive(self) -> list[Message]:
        """Wait, and give all that has come. Nothing if the rest needs a new connection."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self.failure or self._has_overflowed)
            messages, self._waiting, self._size = self._waiting, [], 0
        if self.failure:
            # The others can no longer be acknowledged, so the broker sends them again.
            messages = [message for message in messages if not message.qos]
            if not messages:
                raise self.failure
        return messages

    def acknowledge(self, messages: Sequence[Message]) -> None:
        """Does not wait."""
        for message in messages if not self.failure else ():
            self._has_acknowledged = True
            self._client.ack(message.mid, message.qos)

    def flush(self) -> None:
        """Wait a moment for the broker to read the acknowledgements, or a close could lose them."""
        if self._has_acknowledged and not self.failure:
            # Any request that changes nothing will do: its answer comes after they were read.
            mid = self._client.unsubscribe("pipo/nothing/subscribed")[1]
            with suppress(StepError):
                self._answer_to(mid, seconds=_GOODBYE_S)

    def _on_message(self, client: Client, _: Any, message: MQTTMessage) -> None:
        size, most = len(message.payload), self._most_bytes
        payload = bytes(message.payload[: size if size <= most else min(most, _SAMPLE_BYTES)])
        try:
            topic = message.topic
        except UnicodeDecodeError:  # a broker must not send one; it fits no filter
            topic = "$"
        with self._changed:
            # Once it has overflowed it must run dry, since only a new connection brings the rest.
            is_full = self._has_overflowed or self._size > _MOST_WAITING_BYTES
            if message.qos and is_full:
                # Left unacknowledged with all that follow it, it comes again and in order.
                self._has_overflowed = True
            elif is_full:
                self.dropped += 1
            else:
                self._waiting.append(Message(message.mid, message.qos, topic, payload, size))
                self._size += len(payload) + len(topic) + _OVERHEAD_BYTES
            self._changed.notify_all()
