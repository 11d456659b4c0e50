"""From the driver's message to a record with its data. The original bytes stay beside it."""

import base64
from collections.abc import Callable
from typing import Any

from pipo_connectors.capabilities.partitions import BrokerRecord
from pipo_connectors.kafka.input_manifest import Parse
from pipo_lang.values import JsonError, Value, read_json

__all__ = ["record_of"]

_SHOWN = 1_000  # of a value that does not decode


def record_of(message: Any, parse: Parse) -> BrokerRecord:
    """A tombstone's data is null, however values are read."""
    value, (has_time, time) = message.value(), message.timestamp()
    record = BrokerRecord(
        message.topic(),
        message.partition(),
        message.offset(),
        time if has_time and time >= 0 else None,
        message.key(),
        value,
    )
    try:
        record.headers = message.headers() or ()
    except (UnicodeDecodeError, SystemError):  # the driver raises either, and gives no header
        record.decode_error = "a header's name is not UTF-8"
    if value is not None:
        try:
            record.data = _READERS[parse](value)
        except (JsonError, UnicodeDecodeError) as error:
            record.data = value[:_SHOWN].decode(errors="replace")
            record.decode_error = _reason(error, value)
    return record


def _reason(error: JsonError | UnicodeDecodeError, value: bytes) -> str:
    if value.startswith(b"\0") and len(value) > 4:
        return "the value seems to be in a schema registry's format, which needs parse: bytes"
    return error.message if isinstance(error, JsonError) else "the value is not UTF-8 text"


def _bytes(value: bytes) -> Value:
    return {"base64": base64.b64encode(value).decode(), "size": len(value)}


def _auto(value: bytes) -> Value:
    try:
        return read_json(value)
    except JsonError:
        try:
            return value.decode()
        except UnicodeDecodeError:
            return _bytes(value)


_READERS: dict[Parse, Callable[[bytes], Value]] = {
    "json": read_json,
    "text": bytes.decode,
    "auto": _auto,
    "bytes": _bytes,
}
