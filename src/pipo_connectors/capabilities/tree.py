"""List the regular files below a granted folder, leaving out Pipo's and the pipeline's own.

A name is a path relative to that folder. Symbolic links below it are never followed.
"""

import os
import stat
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress

import attrs

from pipo_connectors.capabilities.clock import Signal
from pipo_connectors.capabilities.file_events import FileEvents, file_events
from pipo_connectors.capabilities.file_failures import failure_of
from pipo_connectors.capabilities.folder import Folder, is_within
from pipo_connectors.failures import StepError

__all__ = ["Listing", "Tree", "stamp_of"]


@attrs.define
class Listing:
    stamps: dict[str, str] = attrs.Factory(dict)  # by name
    folders: set[str] = attrs.Factory(set)
    unreadable: dict[str, StepError] = attrs.Factory(dict)  # by name; "" is the top folder

    def hides(self, name: str) -> bool:
        """Say whether the file could be there without having been listed."""
        return any(not each or is_within(name, each) for each in self.unreadable)


def stamp_of(size: int, modified_ns: int) -> str:
    return f"{size} {modified_ns}"


class Tree:
    """Its methods block, but for `events`."""

    def __init__(
        self, folder: Folder, top: str, *, matches: Callable[[str], object], depth: float
    ) -> None:
        """`depth` is how many folders may lie between the top and a file."""
        self.top = folder.absolute(top)
        self._folder = folder
        self.matches = matches
        self._depth = depth
        if not any(is_within(self.top, root) for root in folder.roots):
            self.matches = lambda name: matches(name) and self.path_of(name) in folder.files
            self._depth = 0
        self._real = os.path.join(os.path.realpath(self.top), "")
        folder.writes.watchers[self._real, matches] = self._sees

    @property
    def written_folders(self) -> list[str]:
        """Those below the top, which are left out."""
        return [each for each in self._folder.own.folders if each.startswith(self._real)]

    def path_of(self, name: str) -> str:
        return os.path.join(self.top, name)

    def is_own_write(self, name: str) -> bool:
        return self._folder.writes.wrote(self._real + name)

    def events(self, signal: Signal) -> AbstractContextManager[FileEvents]:
        return file_events(self.top, signal, recursive=self._depth > 0)

    def list_all(self) -> Listing:
        self._real = os.path.join(os.path.realpath(self.top), "")
        listing, ahead = Listing(), [""]
        while ahead:
            lead = ahead.pop()
            try:
                with os.scandir(self._real + lead) as entries:
                    for entry in entries:
                        name = lead + entry.name
                        if not entry.is_dir(follow_symlinks=False):
                            self._add(name, listing)
                        elif self._enters(name):
                            listing.folders.add(name)
                            ahead.append(name + "/")
            except OSError as error:
                if not (lead and isinstance(error, FileNotFoundError)):
                    listing.unreadable[lead[:-1]] = failure_of(error, self.path_of(lead))
        return listing

    def list_some(self, names: Iterable[str]) -> Listing:
        listing, is_open = Listing(), {"": True}
        if not os.path.isdir(self._real):
            gone = StepError("io", f"{self.top} is gone", hint="create the folder")
            return Listing(unreadable={"": gone})
        for name in names:
            if (parent := os.path.dirname(name)) not in is_open:
                real = self._real + parent
                is_open[parent] = self._enters(parent) and os.path.realpath(real) == real
            if is_open[parent]:
                self._add(name, listing)
        return listing

    def has_folder_among(self, names: Iterable[str]) -> bool:
        return any(self._enters(name) and os.path.isdir(self._real + name) for name in names)

    def _add(self, name: str, listing: Listing) -> None:
        if not self.matches(name):
            return
        real = self._real + name
        try:
            with suppress(FileNotFoundError, NotADirectoryError):
                status = os.lstat(real)
                if stat.S_ISREG(status.st_mode) and not self._is_barred(real, status):
                    listing.stamps[name] = stamp_of(status.st_size, status.st_mtime_ns)
        except OSError as error:
            listing.unreadable[name] = failure_of(error, self.path_of(name))

    def _is_barred(self, real: str, status: os.stat_result) -> bool:
        return self._folder.own.holds(real, status) or self._folder.is_protected(real)

    def _enters(self, name: str) -> bool:
        real = self._real + name
        return name.count("/") < self._depth and not (
            self._folder.is_protected(real)
            or any(is_within(real, each) for each in self.written_folders)
        )

    def _sees(self, real: str) -> bool:
        return real.startswith(self._real) and bool(self.matches(real[len(self._real) :]))
