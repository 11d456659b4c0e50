"""Spell what the stream sends, as Server-Sent Events."""

from typing import NamedTuple

from pipo_engine.events.items import Hole, Item
from pipo_engine.operations.events import Gap
from pipo_engine.operations.lifecycle import Info
from pipo_lang.values import write_json

__all__ = ["PING", "Frame", "opening", "state_frame"]

PING = b": ping\n\n"


class Frame(NamedTuple):
    id: str  # from which a client goes on after it
    data: bytes  # JSON, which has no line break
    is_gap: bool

    @classmethod
    def of(cls, id: str, item: Item) -> "Frame":
        if isinstance(item, Hole):
            return cls.of_gap(id, item.gap)
        return cls(id, write_json(item).encode(), False)

    @classmethod
    def of_gap(cls, id: str, gap: Gap) -> "Frame":
        return cls(id, write_json(gap).encode(), True)

    def __bytes__(self) -> bytes:
        name = b"event: gap\n" if self.is_gap else b""
        return b"%bid: %b\ndata: %b\n\n" % (name, self.id.encode(), self.data)


def opening(id: str) -> bytes:
    """With an id, so that a client that is cut off before its first event has a place too."""
    return f"retry: 1000\nid: {id}\n\n".encode()


def state_frame(info: Info) -> bytes:
    return f"event: state\ndata: {write_json(info)}\n\n".encode()
