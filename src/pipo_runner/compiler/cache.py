"""Bound the TypeScript compiler's cache, to which every source that an agent tries would add."""

import os
from contextlib import suppress

__all__ = ["trim_cache"]

_MOST_ENTRIES = 500
_MOST_BYTES = 64 << 20


def trim_cache(folder: str) -> None:
    """Remove the oldest entries. One that is missed only costs time."""
    with suppress(OSError), os.scandir(folder) as listing:
        entries = [each for each in listing if each.name.endswith(".json")]
        entries.sort(key=lambda each: each.stat().st_mtime_ns, reverse=True)
        size = 0
        for count, entry in enumerate(entries, 1):
            size += entry.stat().st_size
            if count > _MOST_ENTRIES or size > _MOST_BYTES:
                os.unlink(entry)
