"""Read a list of statuses, such as `[204, "3xx", "400-404"]`."""

import functools
import re
from collections.abc import Container, Sequence

from pipo_connectors.failures import StepError
from pipo_lang.values import Value, as_text
from pipo_lang.wording import quoted

__all__ = ["statuses_in"]

_ANY_2XX = range(200, 300)
_ENTRY = re.compile(r"(?P<class>[1-5])xx|(?P<first>[1-5][0-9]{2})( ?- ?(?P<last>[1-5][0-9]{2}))?")


def statuses_in(listed: Sequence[Value] | None) -> Container[int]:
    return _union(tuple(map(as_text, listed))) if listed else _ANY_2XX


@functools.lru_cache(maxsize=64)
def _union(entries: tuple[str, ...]) -> frozenset[int]:
    return frozenset(status for entry in entries for status in _range_of(entry))


def _range_of(entry: str) -> range:
    if found := _ENTRY.fullmatch(entry.strip().lower()):
        if found["class"]:
            return range(first := int(found["class"]) * 100, first + 100)
        if statuses := range(int(found["first"]), int(found["last"] or found["first"]) + 1):
            return statuses
    raise StepError(
        "encode",
        f"{quoted(entry)} in with.success is not a status",
        hint="write each entry as 204, 2xx or 200-299",
    )
