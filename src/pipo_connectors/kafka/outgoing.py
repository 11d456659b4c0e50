"""The bytes of the record that a packet or a dead letter becomes. Pure."""

import base64
from collections.abc import Mapping
from typing import NamedTuple

from pipo_connectors.guards.headers import without_controls
from pipo_connectors.outputs import Write
from pipo_lang.values import Value, as_text

__all__ = ["Record", "record_of"]

Header = tuple[str, bytes | None]

_REPEATS = "pipo.key"
_LETTERS = "pipo.dlq."
_LONGEST_MESSAGE = 1000


class Record(NamedTuple):
    topic: str
    key: bytes | None
    value: bytes | None
    headers: tuple[Header, ...]

    @property
    def size(self) -> int:
        size = len(self.key or b"") + len(self.value or b"")
        for name, value in self.headers:
            size += len(name) + len(value or b"")
        return size


def record_of(write: Write) -> Record:
    if write.is_letter:
        return _letter(write)
    settings = write.settings
    headers: tuple[Header, ...] = ((_REPEATS, write.key.encode()),)
    if written := settings.get("headers"):
        headers = _encoded({_REPEATS: write.key} | written)
    value = _bytes(settings.get("value", write.record))
    return Record(settings["topic"], _key(write), value, headers)


def _key(write: Write) -> bytes | None:
    """With any key, a repeat lands in the first one's partition, where a reader can notice it."""
    if "key" in write.settings:
        return _bytes(write.settings["key"])
    if binary := write.meta.get("record_key_base64"):
        return base64.b64decode(binary)
    inherited = write.meta.get("record_key")
    return _bytes(write.meta["packet_id"] if inherited is None else inherited)


def _letter(write: Write) -> Record:
    settings, original = write.settings, write.original
    added = settings["headers"] if "headers" in settings else _about_the_failure(write)
    if original:
        key, value, earlier = original.key, original.value, original.headers
    else:
        key, value = _key(write), _bytes(write.record["data"])
        earlier = [(_REPEATS, write.key.encode())]
    kept = [
        (name, raw) for name, raw in earlier if not (name.startswith(_LETTERS) or name in added)
    ]
    return Record(
        settings["topic"],
        _bytes(settings["key"]) if "key" in settings else key,
        _bytes(settings["value"]) if "value" in settings else value,
        (*kept, *_encoded({name: _spelled_out(each) for name, each in added.items()})),
    )


def _about_the_failure(write: Write) -> dict[str, Value]:
    error, meta = write.record["error"], write.record["meta"]
    message = without_controls(error["message"])
    if len(message) > _LONGEST_MESSAGE:
        message = message[: _LONGEST_MESSAGE - 3] + "..."
    if original := write.original:
        source = {
            "source.topic": original.topic,
            "source.partition": original.partition,
            "source.offset": original.offset,
            "source.timestamp": original.timestamp,
        }
    elif "offset" in meta and "partition" in meta:  # its bytes were let go when it first settled
        source = {f"source.{name}": meta.get(name) for name in ("topic", "partition", "offset")}
    else:
        source = {"source.input": meta["input"], "source.timestamp": meta["received_at"]}
    facts = source | {
        "exception.type": error.get("type") or error["code"],
        "exception.message": message,
        "attempts": error.get("attempts") or 1,
    }
    return {_LETTERS + name: fact for name, fact in facts.items() if fact is not None}


def _spelled_out(value: Value) -> str | None:
    return None if value is None else without_controls(as_text(value))


def _encoded(headers: Mapping[str, Value]) -> tuple[Header, ...]:
    return tuple((name, _bytes(value)) for name, value in headers.items())


def _bytes(value: Value) -> bytes | None:
    return None if value is None else as_text(value).encode()
