"""One step's way to its cluster: the driver's clients, and the check that topics exist."""

import logging
from collections.abc import Callable, Collection, Mapping
from contextlib import closing
from typing import Any, TypeVar

from confluent_kafka import KafkaError, KafkaException, Producer

from pipo_connectors.capabilities.server import Server
from pipo_connectors.failures import StepError
from pipo_connectors.kafka.connection import Connection, broker_problems
from pipo_connectors.kafka.wording import Refusal, failure_of
from pipo_lang.errors import PipoError

__all__ = ["Cluster"]

Client = TypeVar("Client")

_TLS_FILES = {
    "ca": "ssl.ca.location",
    "cert": "ssl.certificate.location",
    "key": "ssl.key.location",
}
# The driver tells why it cannot connect only between calls, so the first waits are short.
_WAITS_S = (0.1, 0.3, 1, 3)
_SILENCE = KafkaError(KafkaError._TIMED_OUT)


class Cluster:
    def __init__(self, settings: Connection, server: Server) -> None:
        """Connects to nothing. Raises `PipoError` for settings that cannot work."""
        brokers = [server.fixed(each) for each in settings.brokers]
        for index, broker in enumerate(brokers):
            for problem in broker_problems(broker, index):
                raise PipoError("config", problem.message, hint=problem.hint)
        self.brokers = ",".join(brokers).replace(" ", "")
        self._config = {"bootstrap.servers": self.brokers, **_security(settings, server)}

    def client(self, kind: Callable[[dict[str, Any]], Client], config: Mapping[str, Any]) -> Client:
        """A `Consumer` or a `Producer`, for the caller to close.

        Only an `error_cb` in `config` hears why a broker is out of reach, and only during a poll.
        """
        silent = logging.Logger("kafka")  # without one, the driver writes to stderr
        silent.disabled = True
        always = {
            "client.id": "pipo",
            "allow.auto.create.topics": False,
            "enable.metrics.push": False,
            "socket.keepalive.enable": True,
            "socket.nagle.disable": True,
            "reconnect.backoff.max.ms": 2_000,
            "log_level": 0,
            "logger": silent,
        }
        try:
            return kind({**always, **self._config, **config})
        except KafkaException as error:
            raise _unusable(error.args[0].str()) from None

    def failure(self, error: KafkaError, topic: str | None = None) -> StepError:
        return failure_of(error, brokers=self.brokers, topic=topic)

    def check_at_start(self, topics: Collection[str]) -> bool:
        """Raise what the cluster refuses, or give False if it does not answer. Blocks.

        After a reboot the broker may well come up later than Pipo, so silence refuses no start.
        """
        try:
            self.check(topics)
        except Refusal:
            raise
        except StepError:
            return False
        return True

    def check(self, topics: Collection[str]) -> None:
        """Raise `StepError` unless all of the topics exist. Blocks for a few seconds."""
        heard: list[KafkaError] = []
        with closing(self.client(Producer, {"error_cb": heard.append})) as client:
            for topic in topics:
                self._check(client, topic, heard)

    def _check(self, client: Producer, topic: str, heard: list[KafkaError]) -> None:
        for wait in _WAITS_S:
            try:
                error = client.list_topics(topic, timeout=wait).topics[topic].error
            except KafkaException:
                client.poll(0)
                causes = [each for each in heard if each.code() != KafkaError._ALL_BROKERS_DOWN]
                failures = [self.failure(each) for each in causes or [_SILENCE]]
                failure = next((f for f in failures if isinstance(f, Refusal)), failures[0])
                if len(causes) < len(heard) or isinstance(failure, Refusal):
                    break
            else:
                if error and error.code() != KafkaError.LEADER_NOT_AVAILABLE:
                    raise self.failure(error, topic)
                return
        raise failure


def _security(settings: Connection, server: Server) -> dict[str, str]:
    protocol = "ssl" if settings.is_encrypted else "plaintext"
    config = {_TLS_FILES[name]: server.path(path) for name, path in settings.tls_files.items()}
    if sasl := settings.sasl:
        username, password = server.fixed(sasl.username), server.fixed(sasl.password)
        if not (username and password):
            hint = "check the secret or the variable that it reads"
            empty = "password" if username else "username"
            raise PipoError("config", f"sasl.{empty} is empty", hint=hint)
        server.hide("sasl.password", password)
        protocol = f"sasl_{protocol}"
        config |= {
            "sasl.mechanism": sasl.mechanism,
            "sasl.username": username,
            "sasl.password": password,
        }
    return config | {"security.protocol": protocol}


def _unusable(said: str) -> PipoError:
    for name, property in _TLS_FILES.items():
        if property in said:
            hint = "check that the file exists, is PEM, and needs no passphrase"
            return PipoError("config", f"tls.{name} cannot be used", hint=hint)
    return PipoError("config", said, hint="check `tls` and `sasl`; the key must match the cert")
