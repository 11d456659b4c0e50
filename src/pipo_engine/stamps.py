"""Tell that files are unchanged without reading them."""

import os
import time

__all__ = ["Stamp", "journal_stamp", "stamp_of"]

Stamp = tuple[tuple[int, int, int] | None, ...]

_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000  # where times are kept in whole seconds


def stamp_of(*paths: str) -> Stamp | None:
    """Take it before reading. None if a write is so recent that the next could have its time."""
    marks: list[tuple[int, int, int] | None] = []
    for path in paths:
        try:
            status = os.stat(path)
        except OSError:
            status = None
        if not (status and status.st_size):  # merely reading a journal makes an empty log for it
            marks.append(None)
            continue
        tick = _TICK_NS if status.st_mtime_ns % 1_000_000_000 else _COARSE_TICK_NS
        if abs(time.time_ns() - status.st_mtime_ns) < tick:
            return None
        marks.append((status.st_ino, status.st_size, status.st_mtime_ns))
    return tuple(marks)


def journal_stamp(path: str) -> Stamp | None:
    return stamp_of(path, f"{path}-wal")
