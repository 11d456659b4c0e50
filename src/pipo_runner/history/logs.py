"""Read a log in whole lines, a bounded piece at a time, across its rotations. Everything blocks."""

import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple

from pipo_lang.errors import PipoError

__all__ = ["Lines", "read_after", "read_tail"]

_MOST_BYTES = 256 << 10
_CUT = "…".encode()


class Lines(NamedTuple):
    lines: list[str]
    next: int  # a byte offset
    file: str  # tells the file that it is an offset into from any other
    reset: bool  # these lines are the first of another file than the one that was asked for


def read_tail(path: str, count: int) -> Lines:
    """The last lines, or as many of them as fit. A missing log is an empty one."""
    with _opened(path) as log:
        start = max(log.seek(0, os.SEEK_END) - _MOST_BYTES, 0)
        if not _begins_a_line(log, start):
            rest = log.readline(_MOST_BYTES)
            start += len(rest) if rest.endswith(b"\n") else 0
        lines, end = _lines_from(log, start)
        return Lines(lines[-count:] if count else [], end, _identity(log), False)


def read_after(path: str, offset: int, file: str | None = None) -> Lines:
    """The lines that follow an earlier answer's `next`. Ask again until there are none.

    Without that answer's `file`, a rotation shows only if no line begins at the offset.
    """
    with _opened(path) as log:
        identity = _identity(log)
        is_same = not offset or (file in (None, identity) and _begins_a_line(log, offset))
        if file and not is_same and file != identity:
            with _opened(f"{path}.1") as older:
                if file == _identity(older) and (rest := _lines_from(older, offset))[0]:
                    return Lines(*rest, file, False)
        return Lines(*_lines_from(log, offset if is_same else 0), _identity(log), not is_same)


@contextmanager
def _opened(path: str) -> Iterator[BinaryIO]:
    try:
        try:
            log: BinaryIO = open(path, "rb")  # noqa: SIM115
        except FileNotFoundError:
            log = io.BytesIO()
        with log:
            yield log
    except OSError as error:
        message = f"the log {path} cannot be read: {error.strerror}"
        raise PipoError("unavailable", message, hint="check that file's permissions") from None


def _identity(log: BinaryIO) -> str:
    """Its first line has a time in it. The inode alone may be used again, or the file emptied."""
    log.seek(0)
    if not (first := log.readline(1024)):
        return ""
    return f"{os.fstat(log.fileno()).st_ino:x}-{zlib.crc32(first):x}"


def _begins_a_line(log: BinaryIO, offset: int) -> bool:
    """Leaves the log at that offset, if it reaches that far."""
    if offset > log.seek(0, os.SEEK_END):
        return False
    log.seek(max(offset - 1, 0))
    return not offset or log.read(1) == b"\n"


def _lines_from(log: BinaryIO, start: int) -> tuple[list[str], int]:
    """A line that is still being written is left for the next time."""
    log.seek(min(start, log.seek(0, os.SEEK_END)))
    piece = log.read(_MOST_BYTES)
    whole = piece[: piece.rfind(b"\n") + 1]
    end = start + len(whole)
    if not whole and len(piece) == _MOST_BYTES:
        while rest := log.readline(_MOST_BYTES):
            if rest.endswith(b"\n"):
                whole, end = piece[: -len(_CUT) - 1] + _CUT + b"\n", log.tell()
                break
    return whole.decode(errors="replace").split("\n")[:-1], end
