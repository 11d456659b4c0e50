"""The newest events of all pipelines, in the one order in which every client sees them.

A place is a count of what has been added. An event's id names the place after it. Where there
is no such id, or it could mean two places, `engine:<place>` does: no pipeline has that name.
"""

from collections import deque
from itertools import islice

from pipo_engine.events.frames import Frame
from pipo_engine.events.items import Hole, Item
from pipo_engine.operations.events import Gap
from pipo_runner.home import ENGINE

__all__ = ["MOST_FRAMES", "Ring", "out_of_reach"]

MOST_FRAMES = 20_000
_MOST_BYTES = 16 << 20


class Ring:
    def __init__(self, first_place: int) -> None:
        """No earlier engine may have got as far as `first_place`."""
        self.start = self.end = first_place
        self._frames: deque[Frame] = deque()
        self._bytes = 0
        self._places: dict[str, int] = {}
        self._highest: dict[str, int] = {}  # a journal that is replaced uses its numbers again

    def add(self, item: Item) -> None:
        self.end += 1
        id = f"{ENGINE}:{self.end}"
        if not isinstance(item, Hole) and item["seq"] > self._highest.get(item["pipeline"], 0):
            id, self._highest[item["pipeline"]] = item["id"], item["seq"]
            self._places[id] = self.end
        frame = Frame.of(id, item)
        self._frames.append(frame)
        self._bytes += len(frame.data)
        while len(self._frames) > MOST_FRAMES or (self._bytes > _MOST_BYTES and self._frames):
            oldest = self._frames.popleft()
            self._places.pop(oldest.id, None)
            self._bytes -= len(oldest.data)
            self.start += 1

    def place_of(self, id: str) -> int | None:
        """None unless all that came after it is still here."""
        name, _, number = id.partition(":")
        place = int(number) if name == ENGINE else self._places.get(id, -1)
        return place if self.start <= place <= self.end else None

    def id_of(self, place: int) -> str:
        return (
            self._frames[place - self.start - 1].id if place > self.start else f"{ENGINE}:{place}"
        )

    def after(self, place: int, *, most: int, most_bytes: int) -> list[Frame]:
        """The last may go beyond `most_bytes`."""
        assert self.start <= place <= self.end
        frames: list[Frame] = []
        for frame in islice(self._frames, place - self.start, place - self.start + most):
            frames.append(frame)
            if (most_bytes := most_bytes - len(frame.data)) <= 0:
                break
        return frames

    def newest(self, *, most: int, most_bytes: int) -> list[Frame]:
        """Oldest first."""
        frames: list[Frame] = []
        for frame in reversed(self._frames):
            frames.append(frame)
            most -= not frame.is_gap
            if not most or (most_bytes := most_bytes - len(frame.data)) <= 0:
                break
        return frames[::-1]


def out_of_reach(id: str) -> Gap:
    return {
        "after": id,
        "error": f"the events after {id} are too far back, or from before this engine's start",
        "hint": "load the state afresh; asked with `pipeline`, events come from its journal",
    }
