"""How the driver is set up for an input."""

from pipo_connectors.kafka.input_manifest import KafkaInputSettings
from pipo_lang.values.times import duration_ms

__all__ = ["consumer_config"]


def consumer_config(settings: KafkaInputSettings) -> dict[str, object]:
    session = duration_ms(settings.session_timeout)
    return {
        "group.id": settings.group,
        "partition.assignment.strategy": "cooperative-sticky",
        "session.timeout.ms": session,
        "heartbeat.interval.ms": min(3_000, session // 10),
        "max.poll.interval.ms": max(300_000, session),
        "isolation.level": "read_committed",
        "auto.offset.reset": "earliest",
        # The driver commits only what it is told has settled: on a timer, at a revoke and at a
        # close, and never for a partition that it has lost.
        "enable.auto.offset.store": False,
        "enable.auto.commit": True,
        "auto.commit.interval.ms": min(1_000, session // 10),
        # Tells the position past a transaction's marker, which would else count as lag for ever.
        "enable.partition.eof": True,
        # By default it fetches over 100 MB ahead, and rests for a second whenever that is full.
        "queued.max.messages.kbytes": 4 << 10,
        "queued.min.messages": 10_000,
        "fetch.max.bytes": 2 << 20,
        "max.partition.fetch.bytes": 256 << 10,
        "fetch.queue.backoff.ms": 10,
        # A resumed partition, and a question about offsets, wait for the fetch under way.
        "fetch.wait.max.ms": 100,
    }
