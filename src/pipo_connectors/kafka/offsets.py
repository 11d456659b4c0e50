"""Ask the cluster where a group stands and where partitions end. Every call blocks."""

from collections.abc import Collection, Iterable, Mapping

from confluent_kafka import OFFSET_END, Consumer, KafkaException, TopicPartition

from pipo_connectors.capabilities.partitions import Partition

__all__ = ["begin_at_end", "committed", "ends", "known_ends", "places", "places_at"]

_WAIT_S = 10


def places(partitions: Iterable[Partition]) -> list[TopicPartition]:
    return [TopicPartition(*partition) for partition in partitions]


def places_at(offsets: Mapping[Partition, int]) -> list[TopicPartition]:
    return [TopicPartition(*partition, offset) for partition, offset in offsets.items()]


def committed(consumer: Consumer, partitions: Collection[Partition]) -> dict[Partition, int]:
    return _offsets(consumer.committed(places(partitions), timeout=_WAIT_S))


def ends(
    consumer: Consumer, partitions: Collection[Partition], *, wait_s: float = _WAIT_S
) -> dict[Partition, int]:
    latest = places_at(dict.fromkeys(partitions, OFFSET_END))
    return _offsets(consumer.offsets_for_times(latest, timeout=wait_s))


def known_ends(consumer: Consumer, partitions: Iterable[Partition]) -> dict[Partition, int]:
    """As of the last fetch of each. This asks nobody."""
    highs = {p: consumer.get_watermark_offsets(TopicPartition(*p), cached=True) for p in partitions}
    return {partition: high for partition, (_, high) in highs.items() if high >= 0}


def begin_at_end(consumer: Consumer, topic: str) -> None:
    """If the group has never read the topic, commit the end of each of its partitions.

    The driver's own `latest` would also skip what comes during a restart before the first commit,
    the first records of a partition that is added later, and all that is left after an overrun.
    """
    metadata = consumer.list_topics(topic, timeout=_WAIT_S).topics[topic]
    if metadata.error:
        raise KafkaException(metadata.error)
    partitions = [(topic, number) for number in metadata.partitions]
    if not committed(consumer, partitions):
        _offsets(consumer.commit(offsets=places_at(ends(consumer, partitions)), asynchronous=False))


def _offsets(answers: Collection[TopicPartition]) -> dict[Partition, int]:
    for answer in answers:
        if answer.error:
            raise KafkaException(answer.error)
    return {(each.topic, each.partition): each.offset for each in answers if each.offset >= 0}
