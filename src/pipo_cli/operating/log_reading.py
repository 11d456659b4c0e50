"""Read a log in whole lines, and follow it as it grows, is rotated or is emptied."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from pipo_runner.log_file import KEPT

__all__ = ["log_lines"]

_POLL_S = 0.25
_BATCH_BYTES = 1 << 16


def log_lines(path: str, *, follow: bool) -> Iterator[list[str]]:
    """In batches. A follower gets an empty one each time that it has caught up."""
    file: BinaryIO | None = open(path, "rb")  # noqa: SIM115 - closed below, as is each successor
    while file:
        with file:
            successor = None
            while follow and not successor:
                yield from _batches(file, to_the_end=False)
                if not (successor := _successor(path, file)):
                    yield []
                    time.sleep(_POLL_S)
                    if os.fstat(file.fileno()).st_size < file.tell():
                        file.seek(0)
            yield from _batches(file, to_the_end=True)
        file = successor


def _batches(file: BinaryIO, *, to_the_end: bool) -> Iterator[list[str]]:
    """Unless it reads to the end, a line that is still being written is left for later."""
    while lines := file.readlines(_BATCH_BYTES):
        is_cut = not (to_the_end or lines[-1].endswith(b"\n"))
        if is_cut:
            file.seek(-len(lines.pop()), os.SEEK_CUR)
        if lines:
            yield [line.removesuffix(b"\n").decode(errors="replace") for line in lines]
        if is_cut:
            return


def _successor(path: str, file: BinaryIO) -> BinaryIO | None:
    """The next newer file: a slow reader may be several rotations behind."""
    own, newer = os.fstat(file.fileno()), path
    for name in (path, *(f"{path}.{age + 1}" for age in range(KEPT))):
        with suppress(FileNotFoundError):
            if os.path.samestat(own, os.stat(name)):
                return None if name == path else open(newer, "rb")
            newer = name
    with suppress(FileNotFoundError):  # it was deleted, so older files may have been read already
        return open(path, "rb")
    return None
