"""The ranges that can be charted, and how stored samples become the points of one. Pure."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from pipo_runner.operations.arguments import RangeName

__all__ = ["RANGES", "Range", "Sample", "series_from"]


class Range(NamedTuple):
    step: int  # ms; the first range's divides all the others'
    points: int

    def start(self, now: int) -> int:
        """Of its first point. The last is the one that holds `now`."""
        return (now // self.step - self.points + 1) * self.step


RANGES: Mapping[RangeName, Range] = {
    "15m": Range(5_000, 180),
    "1h": Range(30_000, 120),
    "24h": Range(600_000, 144),
    "7d": Range(3_600_000, 168),
}


class Sample(NamedTuple):
    """What happened in one step of time. There is none for a step in which nothing did."""

    step: int
    at: int
    accepted: int = 0
    delivered: int = 0
    dead_lettered: int = 0
    most_pending: int = 0
    left_pending: int = 0
    p50_ms: int | None = None
    p95_ms: int | None = None


def series_from(samples: Iterable[Sequence[Any]], span: Range, now: int) -> dict[str, Any]:
    """The last sample before the range tells its first backlog. A later one replaces its twin."""
    known = {each.at: each for each in map(Sample._make, samples) if each.step == span.step}
    start = span.start(now)
    before = max((at for at in known if at < start), default=None)
    left = 0 if before is None else known[before].left_pending
    points: list[Sample] = []
    quiet = Sample(span.step, 0, most_pending=left, left_pending=left)
    for at in range(start, now + 1, span.step):
        points.append(point := known.get(at, quiet))
        if point.left_pending != left:
            left = point.left_pending
            quiet = quiet._replace(most_pending=left, left_pending=left)
    _, _, accepted, delivered, dead, most, _, p50, p95 = map(list, zip(*points, strict=True))
    return {
        "start": start,
        "step_ms": span.step,
        "accepted": accepted,
        "delivered": delivered,
        "dead_lettered": dead,
        "backlog": most,
        "p50_ms": p50,
        "p95_ms": p95,
    }
