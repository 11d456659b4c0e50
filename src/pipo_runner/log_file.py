"""A log that is set aside once it is large, so that months of running cannot fill a disk.

Whoever writes a log also rotates it, since a detached runner may have no engine to do that.
"""

import os
import threading
from contextlib import suppress

from pipo_connectors.capabilities.folder import make_folders
from pipo_lang.values import iso_time
from pipo_runner.printable import printable

__all__ = ["KEPT", "MOST_BYTES", "OwnLog", "log_line", "open_log"]

MOST_BYTES = 10 << 20
KEPT = 3  # older files, from `.1` on


def log_line(at: int, level: str, name: str, text: str) -> str:
    return f"{iso_time(at)} {level.upper():5} [{name}] {printable(text)}\n"


def open_log(path: str) -> int:
    """A descriptor that appends. Logs show packets' data, so only the owner may read them."""
    make_folders(os.path.dirname(path), mode=0o700)
    return os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)


class OwnLog:
    """The file that this process's standard output and error go to, from now on."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._turn = threading.Lock()
        self._reopen()

    def rotate_if_large(self) -> None:
        """Any thread may call it. If the disk refuses, the old file goes on being used."""
        with self._turn, suppress(OSError):
            written = os.fstat(2)
            if written.st_size >= MOST_BYTES:
                names = [self._path, *(f"{self._path}.{age + 1}" for age in range(KEPT))]
                for age in reversed(range(KEPT)):
                    with suppress(FileNotFoundError):
                        os.replace(names[age], names[age + 1])
            if written.st_size >= MOST_BYTES or not written.st_nlink:
                self._reopen()

    def _reopen(self) -> None:
        descriptor = open_log(self._path)
        os.dup2(descriptor, 1)
        os.dup2(descriptor, 2)
        os.close(descriptor)
