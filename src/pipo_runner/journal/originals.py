"""A dead letter's broker record, as JSON.

A byte becomes one character, where base64 would hide a secret from the masker. The stored text
then holds a reference in the secret's place, like any payload, and is restored exactly.
"""

from pipo_connectors.capabilities.partitions import BrokerRecord
from pipo_lang.values import Value

__all__ = ["original_as_json", "original_from_json"]


def original_as_json(record: BrokerRecord) -> Value:
    where = [record.topic, record.partition, record.offset, record.timestamp]
    headers = [[name, _text(value)] for name, value in record.headers]
    return [where, _text(record.key), _text(record.value), headers]


def original_from_json(stored: Value) -> BrokerRecord:
    (topic, partition, offset, timestamp), key, value, headers = stored
    pairs = [(name, _bytes(text)) for name, text in headers]
    return BrokerRecord(topic, partition, offset, timestamp, _bytes(key), _bytes(value), pairs)


def _text(raw: bytes | None) -> str | None:
    return None if raw is None else raw.decode("latin-1")


def _bytes(text: str | None) -> bytes | None:
    return None if text is None else text.encode("latin-1")
