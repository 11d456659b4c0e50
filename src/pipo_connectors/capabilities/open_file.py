"""A regular file that is held open, and so stays the same file when its path names another."""

import os
from collections.abc import Iterator
from io import FileIO
from typing import NamedTuple

from pipo_connectors.capabilities.file_failures import reporting

__all__ = ["OpenFile", "Status"]

_CHUNK_BYTES = 1 << 16


class Status(NamedTuple):
    size: int
    modified_ns: int
    inode: int  # without its device, whose number can change when the machine restarts


class OpenFile:
    """Every method raises only `StepError`."""

    def __init__(self, file: FileIO, path: str) -> None:
        self._file = file
        self._path = path

    def status(self) -> Status:
        with reporting(self._path):
            status = os.fstat(self._file.fileno())
        return Status(status.st_size, status.st_mtime_ns, status.st_ino)

    def read(self, offset: int, length: int) -> bytes:
        with reporting(self._path):
            return os.pread(self._file.fileno(), length, offset)

    def chunks(self, start: int, end: int) -> Iterator[bytes]:
        while start < end and (chunk := self.read(start, min(end - start, _CHUNK_BYTES))):
            yield chunk
            start += len(chunk)

    def close(self) -> None:
        self._file.close()
