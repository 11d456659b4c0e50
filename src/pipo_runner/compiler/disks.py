"""What a compilation can see: the whole disk, one folder, or files held in memory.

A file that is out of sight is answered for exactly as one that does not exist.
"""

import copy
import errno
import os
from collections.abc import Iterable, Mapping
from pathlib import PurePath

from pipo_runner.home import Home

__all__ = ["Confined", "Disk", "Snapshot"]


class Disk:
    """All that the user may read. Paths are absolute."""

    def real(self, path: str) -> str:
        return os.path.realpath(path)

    def is_file(self, path: str) -> bool:
        return os.path.isfile(path)

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)

    def for_manifests(self) -> "Disk":
        """What an import may consult as a `package.json`, though it could not import it."""
        return self

    def names_in(self, folder: str) -> list[str]:
        """Raises `OSError`."""
        return os.listdir(folder)

    def read(self, path: str, most: int) -> bytes:
        """Raises `OSError`."""
        with open(path, "rb", opener=_without_waiting) as file:
            return file.read(most) or b""


class Confined(Disk):
    """One folder, without its hidden files, Pipo's home, and links that lead out of it.

    `also` names further files, relative to the folder, that a human has chosen.
    """

    def __init__(self, folder: str, *, home: Home, also: Iterable[str] = ()) -> None:
        self.folder = os.path.realpath(folder)
        self._as_given = os.path.abspath(folder)
        # A pipeline that is kept in a folder of the home still sees that folder.
        self._home = None if self.folder.startswith(f"{home.path}/") else home.path
        self._also = {os.path.realpath(os.path.join(folder, name)) for name in also}
        # An import finds its way to such a file by the folders and manifests above it.
        self._ways = {str(above) for file in self._also for above in PurePath(file).parents}
        self._ways -= {str(above) for above in PurePath(self.folder).parents}

    def real(self, path: str) -> str:
        return self._seen(path, self._also) or os.path.normpath(path)

    def is_file(self, path: str) -> bool:
        return os.path.isfile(self._seen(path, self._also) or "")

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(self._seen(path, self._ways) or "")

    def for_manifests(self) -> Disk:
        wider = copy.copy(self)
        wider._also = {os.path.realpath(os.path.join(way, "package.json")) for way in self._ways}
        return wider

    def names_in(self, folder: str) -> list[str]:
        return os.listdir(self._seen(folder, set()) or "")

    def read(self, path: str, most: int) -> bytes:
        return super().read(self._seen(path, self._also) or "", most)

    def _seen(self, path: str, others: set[str]) -> str | None:
        """Its real path. Were `..` left to the system, `x/..` would tell whether `x` exists."""
        if "\0" in path:
            return None
        written = os.path.normpath(path)
        real = os.path.realpath(written)
        if real in others:
            return real
        if self._home and PurePath(real).is_relative_to(self._home):
            return None
        begins_inside = _shows(self.folder, written) or _shows(self._as_given, written)
        return real if begins_inside and _shows(self.folder, real) else None


class Snapshot(Disk):
    """These files, as if `folder` held them and nothing else existed. No disk is touched."""

    def __init__(self, folder: str, files: Mapping[str, bytes]) -> None:
        self._files = {os.path.join(folder, name): content for name, content in files.items()}

    def real(self, path: str) -> str:
        return os.path.normpath(path)

    def is_file(self, path: str) -> bool:
        return self.real(path) in self._files

    def is_folder(self, path: str) -> bool:
        return any(file.startswith(f"{self.real(path)}/") for file in self._files)

    def names_in(self, folder: str) -> list[str]:
        below = f"{self.real(folder)}/"
        inside = (file.removeprefix(below) for file in self._files if file.startswith(below))
        return sorted({name.partition("/")[0] for name in inside})

    def read(self, path: str, most: int) -> bytes:
        if not self.is_file(path):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
        return self._files[self.real(path)][:most]


def _shows(folder: str, path: str) -> bool:
    if not PurePath(path).is_relative_to(folder):
        return False
    return not any(part.startswith(".") for part in PurePath(path).relative_to(folder).parts)


def _without_waiting(path: str, flags: int) -> int:
    # A named pipe would hang the check.
    return os.open(path, flags | os.O_NONBLOCK)
