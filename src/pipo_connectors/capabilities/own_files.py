"""The files that a pipeline writes, which its inputs must not read back."""

import os
import re
from collections.abc import Callable, Collection, Hashable

import attrs

__all__ = ["OwnFiles", "OwnWrites"]

_BESIDE_A_DATABASE = re.compile(r"-(?:wal|shm|journal)$")
_TEMPORARY = re.compile(r"/\.pipo-[0-9a-f]{8}\.tmp$")


class OwnWrites:
    """Of one runner: the watched files that packet data chose as a place to write."""

    def __init__(self) -> None:
        # Each says which real paths it sees.
        self.watchers: dict[Hashable, Callable[[str], bool]] = {}
        self._left_as: dict[str, tuple[int, int] | None] = {}  # None while it is being written

    def begin(self, real: str) -> None:
        if any(sees(real) for sees in list(self.watchers.values())):
            self._left_as[real] = None

    def end(self, real: str) -> None:
        if real in self._left_as:
            self._left_as[real] = _state(real)

    def wrote(self, real: str) -> bool:
        """Say whether the file is as this runner left it."""
        if real in self._left_as:
            return self._left_as[real] in (None, _state(real))
        return _BESIDE_A_DATABASE.sub("", real) in self._left_as


@attrs.frozen(kw_only=True)
class OwnFiles:
    """What the pipeline's file says that it writes. The paths are real."""

    files: Collection[str] = ()
    folders: Collection[str] = ()  # in which packet data chooses the file
    streams: Collection[tuple[int, int]] = ()  # device and inode of the runner's log and stdout

    def holds(self, real: str, status: os.stat_result | None) -> bool:
        return (
            _BESIDE_A_DATABASE.sub("", real) in self.files
            or real in self.files
            or (status is not None and (status.st_dev, status.st_ino) in self.streams)
            or _TEMPORARY.search(real) is not None
        )


def _state(real: str) -> tuple[int, int]:
    try:
        status = os.stat(real)
    except OSError:
        return -1, -1
    return status.st_size, status.st_mtime_ns
