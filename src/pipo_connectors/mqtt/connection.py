"""One connection to a broker, on a thread of paho's that also keeps it alive.

It never reconnects. Packet identifiers mean something on one connection only, so each new one
gets a new client, and nothing that was meant for the old one can reach it.

Methods that wait are for a thread, and raise `StepError`. paho calls back with its own locks
held, so it is never called with `_changed` held.
"""

import threading
from collections.abc import Callable
from typing import Any

from paho.mqtt.client import Client, ConnectFlags, DisconnectFlags
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from pipo_connectors.capabilities.sockets import send_at_once
from pipo_connectors.failures import StepError
from pipo_connectors.mqtt.broker import Broker
from pipo_connectors.mqtt.wording import lost, refused_login, too_slow, unreachable

__all__ = ["Connection"]


class Connection:
    def __init__(self, broker: Broker, client_id: str) -> None:
        self.failure: StepError | None = None  # why it is over
        self.has_session = False  # from before
        self._broker = broker
        self._limits: Properties | None = None  # the broker's
        self._is_open = False
        self._changed = threading.Condition()
        self._answers: dict[int, Any] = {}  # by packet identifier
        self._client = client = Client(
            CallbackAPIVersion.VERSION2,
            client_id,
            protocol=MQTTProtocolVersion.MQTTv5,
            reconnect_on_failure=False,
            manual_ack=True,
        )
        client.connect_timeout = broker.timeout_s
        client.on_socket_open = lambda client, userdata, opened: send_at_once(opened)
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.on_publish = client.on_subscribe = client.on_unsubscribe = self._on_answer

    def close(self) -> None:
        """Does not wait, and wakes whoever does."""
        self._end(lost(self._broker, None, was_open=True))
        if self._is_open:
            self._client.disconnect()

    def _open(self, *, clean_start: bool, properties: Properties | None = None) -> None:
        broker, address, client = self._broker, self._broker.address, self._client
        if address.username or address.password:
            client.username_pw_set(address.username or "", address.password)
        if address.scheme == "mqtts":
            self._encrypt()
        try:
            client.connect(
                address.host,
                address.port,
                broker.keepalive_s,
                clean_start=clean_start,
                properties=properties,
            )
        except OSError as error:
            self._end(failure := unreachable(broker, error))
            raise failure from None
        client.loop_start()
        try:
            self._wait(lambda: self._is_open and not self.failure)
        except StepError:
            client.disconnect()
            raise

    def _encrypt(self) -> None:
        files = self._broker.tls_files
        try:
            # With no password at all, OpenSSL would ask for one on the terminal.
            self._client.tls_set(
                files.get("ca"), files.get("cert"), files.get("key"), keyfile_password=""
            )
        except OSError as error:
            message = f"cannot use {', '.join(files.values())}: {error.strerror}"
            hint = "`tls` takes PEM files, and a key that has no passphrase"
            self._end(failure := StepError("connection", message, hint=hint))
            raise failure from None

    def _limit(self, name: str, default: int) -> int:
        return int(getattr(self._limits, name, default))

    def _answer_to(self, mid: int | None, *, seconds: float | None = None) -> Any:
        self._wait(lambda: mid in self._answers, seconds=seconds)
        assert mid is not None
        return self._answers.pop(mid)

    def _wait(self, condition: Callable[[], object], *, seconds: float | None = None) -> None:
        """A broker that is too slow loses the connection, so no late answer can be mistaken."""
        with self._changed:
            self._changed.wait_for(
                lambda: condition() or self.failure, seconds or self._broker.timeout_s
            )
            if condition():
                return
        self._end(too_slow(self._broker))
        self.close()
        assert self.failure
        raise self.failure

    def _end(self, failure: StepError) -> None:
        with self._changed:
            self.failure = self.failure or failure
            self._changed.notify_all()

    def _on_connect(
        self, client: Client, _: Any, flags: ConnectFlags, reason: ReasonCode, limits: Any
    ) -> None:
        if reason.is_failure:
            return self._end(refused_login(self._broker, reason))
        with self._changed:
            self._is_open, self.has_session, self._limits = True, flags.session_present, limits
            self._changed.notify_all()
        return None

    def _on_disconnect(
        self, client: Client, _: Any, flags: DisconnectFlags, reason: ReasonCode, more: Any
    ) -> None:
        self._end(lost(self._broker, reason, was_open=self._is_open))

    def _on_answer(self, client: Client, _: Any, mid: int, reasons: Any, more: Any) -> None:
        with self._changed:
            self._answers[mid] = reasons
            self._changed.notify_all()
