"""What goes wrong while the driver reads on by itself, cut down to what an operator should hear."""

import logging
import re
import time

from confluent_kafka import KafkaError

from pipo_connectors.kafka.cluster import Cluster
from pipo_lang.errors import PipoError

__all__ = ["Troubles"]

_REPEAT_S = 60
_WARNING = 4  # as syslog counts
_RESET = re.compile(r"(\S+) \[(\d+)\]: offset reset \(at offset (\d+)")


class Troubles:
    """Filled during a poll, and emptied between two."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._untold: list[PipoError] = []
        self._told_at: dict[object, float] = {}
        self._last_drop: KafkaError | None = None

    @property
    def config(self) -> dict[str, object]:
        logger = logging.Logger("kafka")
        logger.addFilter(self._on_log)
        return {"error_cb": self._on_error, "logger": logger, "log_level": _WARNING}

    def take(self) -> list[PipoError]:
        untold, self._untold = self._untold, []
        return untold

    def add(self, error: KafkaError, topic: str | None = None) -> None:
        self._tell((error.code(), topic), self._cluster.failure(error, topic))

    def _on_error(self, error: KafkaError) -> None:
        if error.code() == KafkaError._ALL_BROKERS_DOWN:
            self._tell("down", self._cluster.failure(self._last_drop or error))
        elif error.code() in (KafkaError._TRANSPORT, KafkaError._TIMED_OUT):
            self._last_drop = error  # one broker of several may come and go
        else:
            self.add(error)

    def _on_log(self, line: logging.LogRecord) -> bool:
        """The driver has no other way to say that it jumped."""
        if reset := _RESET.search(line.getMessage()):
            topic, partition, offset = reset.groups()
            message = (
                f"{topic}[{partition}] no longer has offset {offset}, "
                "so it is read from its oldest record"
            )
            hint = "records may have expired unread: raise the topic's retention, or add runners"
            self._tell((topic, partition), PipoError("io", message, hint=hint))
        return False

    def _tell(self, kind: object, error: PipoError) -> None:
        now = time.monotonic()
        if kind not in self._told_at or now - self._told_at[kind] > _REPEAT_S:
            self._told_at[kind] = now
            self._untold.append(error)
