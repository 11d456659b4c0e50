"""How counts, times, steps and errors are written for people."""

import time
from datetime import datetime
from itertools import pairwise

from pipo_lang.values import Value, as_text

__all__ = ["UNKNOWN", "age", "counted", "error_text", "number", "span", "step_name"]

UNKNOWN = "-"

_STEP_NAMES = {
    "$output": "output",
    "$verify": "delivered",
    "$batch": "batch",
    "$dead_letter": "dead_letter",
}
_UNITS = (("d", 86_400), ("h", 3_600), ("m", 60), ("s", 1))


def number(count: int | None) -> str:
    return UNKNOWN if count is None else f"{count:,}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def span(seconds: float | None) -> str:
    """Such as `45s`, `12m04s`, `2h10m` or `3d04h`."""
    if seconds is None:
        return UNKNOWN
    whole = max(int(seconds), 0)
    for (unit, size), (lesser, lesser_size) in pairwise(_UNITS):
        if whole >= size:
            return f"{whole // size}{unit}{whole % size // lesser_size:02}{lesser}"
    return f"{whole}s"


def age(instant: float | str | None) -> str:
    """How long ago an ISO time, or one in epoch milliseconds, was."""
    if instant is None:
        return UNKNOWN
    then = (
        datetime.fromisoformat(instant).timestamp() if isinstance(instant, str) else instant / 1e3
    )
    seconds = max(int(time.time() - then), 0)
    return next(
        (f"{seconds // size}{unit} ago" for unit, size in _UNITS if seconds >= size), "0s ago"
    )


def step_name(cursor: str | None) -> str:
    return UNKNOWN if cursor is None else _STEP_NAMES.get(cursor, cursor)


def error_text(error: Value) -> str:
    if isinstance(error, dict) and "message" in error:
        return ": ".join(as_text(error[key]) for key in ("code", "message") if error.get(key))
    return as_text(error)
