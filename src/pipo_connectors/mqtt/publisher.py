"""Publish at QoS 1 and wait for the broker's answers, from any number of threads."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pipo_connectors.failures import StepError
from pipo_connectors.mqtt.broker import Broker, new_client_id
from pipo_connectors.mqtt.connection import Connection
from pipo_connectors.mqtt.wording import lost, refused_message, too_slow
from pipo_lang.wording import quoted

__all__ = ["Publication", "Publisher"]

_WINDOW = 256
_LARGEST_PACKET = 268_435_455
_FRAME_BYTES = 10  # at most, besides the topic and the payload


class Publication(NamedTuple):
    topic: str
    payload: bytes
    retain: bool


class Publisher:
    """Connects on first use, and again after a failure."""

    def __init__(self, broker: Broker, client_id: str | None) -> None:
        self._broker = broker
        self._client_id = client_id or new_client_id()
        self._connecting = threading.Lock()
        self._connection: _Publishing | None = None
        self._is_closed = False

    def publish(
        self, messages: Sequence[Publication], taken: Callable[[int], None] = lambda place: None
    ) -> None:
        """Raises `StepError` unless all are taken. `taken` hears the place of each one that is."""
        self._connected().publish(messages, taken)

    def close(self) -> None:
        self._is_closed = True
        if self._connection:
            self._connection.close()

    def _connected(self) -> "_Publishing":
        if not self._connecting.acquire(timeout=self._broker.timeout_s):
            raise too_slow(self._broker)
        try:
            if self._is_closed:
                raise lost(self._broker, None, was_open=True)
            if not self._connection or self._connection.failure:
                self._connection = _Publishing(self._broker, self._client_id)
                self._connection.open()
            return self._connection
        finally:
            self._connecting.release()


class _Publishing(Connection):
    def open(self) -> None:
        # paho's own window must be fixed before the broker has said how wide it may be.
        self._client.max_inflight_messages = 0
        self._open(clean_start=True)
        self._window = threading.Semaphore(min(self._limit("ReceiveMaximum", _WINDOW), _WINDOW))

    def publish(self, messages: Sequence[Publication], taken: Callable[[int], None]) -> None:
        self._require_fit(messages)
        under_way: deque[tuple[int, int]] = deque()  # (place, packet identifier)
        refusals: list[StepError] = []

        def await_oldest() -> None:
            place, mid = under_way[0]
            reason = self._answer_to(mid)
            under_way.popleft()
            self._window.release()
            if reason.is_failure:
                refusals.append(
                    refused_message(self._broker, reason, quoted(messages[place].topic))
                )
            else:
                taken(place)

        try:
            for place, (topic, payload, retain) in enumerate(messages):
                while not self._window.acquire(timeout=0 if under_way else self._broker.timeout_s):
                    if not under_way:
                        raise too_slow(self._broker)
                    await_oldest()
                if refusals:
                    self._window.release()
                    break
                under_way.append((place, self._client.publish(topic, payload, 1, retain).mid))
            while under_way:
                await_oldest()
        finally:
            if under_way:
                self._window.release(len(under_way))
        if refusals:
            raise refusals[0]

    def _require_fit(self, messages: Sequence[Publication]) -> None:
        """The broker would only hang up."""
        origin, most = self._broker.origin, self._limit("MaximumPacketSize", _LARGEST_PACKET)
        if not self._limit("MaximumQoS", 1):
            message = f"{origin} takes only QoS 0, so it would never confirm a message"
            raise StepError("connection", message, hint="allow QoS 1 at the broker")
        for topic, payload, retain in messages:
            if len(topic.encode()) + len(payload) + _FRAME_BYTES > most:
                message = f"the message is larger than the {most:,} bytes that {origin} takes"
                raise StepError("constraint", message, hint="send less, or raise that limit")
            if retain and not self._limit("RetainAvailable", 1):
                hint = "remove `retain`, or allow it at the broker"
                raise StepError("constraint", f"{origin} retains no messages", hint=hint)
