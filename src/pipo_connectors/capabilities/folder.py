"""Files, confined to what a step was granted and synced before a write counts.

A path is judged when it is opened, by where it really leads, so neither `..` nor a
symbolic link in packet data gets out. Every method raises only `StepError`.
"""

import fcntl
import os
import stat
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from io import BufferedReader, FileIO

import attrs

from pipo_connectors.capabilities.file_failures import failure_of, reporting
from pipo_connectors.capabilities.open_file import OpenFile
from pipo_connectors.capabilities.own_files import OwnFiles, OwnWrites
from pipo_connectors.failures import StepError

__all__ = ["Folder", "LockedFile", "failure_of", "is_within", "make_folders", "sync_path"]

_LOCK_WAIT_S = 5
_DEEPEST = 100


@attrs.frozen(kw_only=True)
class Folder:
    base: str  # where relative paths start
    files: frozenset[str]  # absolute paths that the author wrote out in full
    roots: Sequence[str]  # folders below which packet data may choose a path
    protected: Sequence[str]  # real paths of files and folders that packet data may never name
    writable: bool
    downloads: str | None = None  # a real path, open to packet data although it is in the home
    own: OwnFiles = attrs.Factory(OwnFiles)  # for an input
    writes: OwnWrites = attrs.Factory(OwnWrites)

    def absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.base, path))

    def locate(self, path: str) -> str:
        """Give the real path, or refuse one outside the grant."""
        if not path:
            hint = "check the fields and variables that its template reads"
            raise StepError("schema", "path is empty for this packet", hint=hint)
        if "\0" in path:
            raise _breach(path, "holds a NUL character")
        named = self.absolute(path)
        if named.count(os.sep) > _DEEPEST:
            raise _breach(path[:100] + "...", f"is more than {_DEEPEST} folders deep")
        real = os.path.realpath(named)
        if named in self.files or (
            self.downloads and is_within(os.path.dirname(real), self.downloads)
        ):
            return real
        if not any(is_within(os.path.dirname(real), os.path.realpath(r)) for r in self.roots):
            raise _breach(path, f"leads outside {' and '.join([*self.roots] or self.files)}")
        if self.is_protected(real):
            raise _breach(path, "names one of Pipo's own files")
        return real

    def is_protected(self, real: str) -> bool:
        return real.lower().endswith(".pipo") or (
            real.startswith(tuple(self.protected))  # the quick test, for a scan of many files
            and any(is_within(real, each) for each in self.protected)
        )

    def is_own(self, path: str) -> bool:
        """Say whether this pipeline writes the file, so that to read it would be a loop."""
        real = self.locate(path)
        return self.own.holds(real, os.stat(real) if os.path.exists(real) else None)

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(self.absolute(path))

    def locate_for_writing(self, path: str) -> str:
        """Like `locate`, and make the folders above it."""
        assert self.writable
        real = self.locate(path)
        self.writes.begin(real)
        with reporting(path):
            make_folders(os.path.dirname(real))
        return real

    def identity(self, real: str) -> tuple[int, int] | None:
        """Tells a located file from one that has since replaced it. None if there is none."""
        with reporting(real), suppress(FileNotFoundError):
            status = os.stat(real)
            return status.st_dev, status.st_ino
        return None

    def open(self, path: str) -> OpenFile | None:
        """Open a regular file for the caller to close, or give None if there is nothing."""
        real = self.locate(path)
        with reporting(path), suppress(FileNotFoundError):
            if not stat.S_ISREG(os.stat(real).st_mode):
                hint = "name a file; a `command` input can read a pipe"
                raise StepError("io", f"{path} is not a regular file", hint=hint)
            return OpenFile(FileIO(os.open(real, os.O_RDONLY | os.O_NONBLOCK)), path)
        return None

    @contextmanager
    def reading(self, path: str) -> Iterator[BufferedReader | None]:
        """Open a regular file, or give None if there is none."""
        real = self.locate(path)
        with reporting(path):
            if os.path.isfile(real):
                with open(real, "rb") as file:
                    yield file
            else:
                yield None

    @contextmanager
    def appending(self, path: str) -> Iterator["LockedFile"]:
        """Open or create a file, and keep other pipelines from appending meanwhile."""
        real = self.locate_for_writing(path)
        # Without O_NONBLOCK, opening a device or a named pipe could wait for ever.
        flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK
        with reporting(path):
            descriptor = os.open(real, flags, 0o666)
            try:
                _require_regular(os.fstat(descriptor), path)
                _lock(descriptor, path)
                yield LockedFile(descriptor, os.path.dirname(real))
            finally:
                self.writes.end(real)
                os.close(descriptor)

    @contextmanager
    def rewriting(self, path: str) -> Iterator[None]:
        """Keep other pipelines from replacing the file between our reading and replacing it."""
        real = self.locate_for_writing(path)
        with reporting(path):
            # The lock is on the folder, since a rename would leave one on the file behind.
            descriptor = os.open(os.path.dirname(real), os.O_RDONLY)
            try:
                _lock(descriptor, path)
                yield
            finally:
                self.writes.end(real)
                os.close(descriptor)

    def replace(self, path: str, content: bytes) -> None:
        """Swap in new content. A reader, or a crash, sees the old file or the new one."""
        real = self.locate_for_writing(path)
        folder, name = os.path.split(real)
        # The name repeats, so the next attempt clears what a crash left behind.
        temporary = os.path.join(folder, f".pipo-{zlib.crc32(name.encode()):08x}.tmp")
        with reporting(path):
            with suppress(FileNotFoundError):
                os.unlink(temporary)
            try:
                with open(temporary, "xb") as file:
                    with suppress(FileNotFoundError):
                        previous = os.stat(real)
                        _require_regular(previous, path)
                        os.fchmod(file.fileno(), stat.S_IMODE(previous.st_mode))
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                os.replace(temporary, real)
            except BaseException:
                with suppress(OSError):
                    os.unlink(temporary)
                raise
            finally:
                self.writes.end(real)
            sync_path(folder)


class LockedFile:
    def __init__(self, descriptor: int, folder: str) -> None:
        self._descriptor = descriptor
        self._folder = folder

    def size(self) -> int:
        return os.fstat(self._descriptor).st_size

    def read(self, offset: int, length: int) -> bytes:
        return os.pread(self._descriptor, length, offset)

    def append(self, content: bytes) -> int:
        """Add all of it durably and say where it begins, or leave the file as it was."""
        size = self.size()
        try:
            rest = memoryview(content)
            while rest:
                rest = rest[os.write(self._descriptor, rest) :]
            os.fsync(self._descriptor)
            if size == 0:
                sync_path(self._folder)
        except OSError:
            os.ftruncate(self._descriptor, size)
            raise
        return os.lseek(self._descriptor, 0, os.SEEK_CUR) - len(content)

    def cut(self, size: int) -> None:
        os.ftruncate(self._descriptor, size)

    def sync(self) -> None:
        os.fsync(self._descriptor)
        sync_path(self._folder)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def make_folders(folder: str, mode: int = 0o777) -> None:
    """Like `os.makedirs`, but each new folder survives a power cut."""
    if not os.path.isdir(folder):
        parent = os.path.dirname(folder)
        make_folders(parent, mode)
        os.makedirs(folder, mode, exist_ok=True)
        sync_path(parent)


def _breach(path: str, fault: str) -> StepError:
    return StepError(
        "breach",
        f"the path {path!r} {fault}",
        hint="packet data may only choose a file below the folder that the path template begins "
        "with; reject such packets with a validate rule",
    )


def _require_regular(status: os.stat_result, path: str) -> None:
    if not stat.S_ISREG(status.st_mode):
        raise StepError(
            "io", f"{path} is not a regular file", hint="name a file, or use `to: stdout`"
        )


def _lock(descriptor: int, path: str) -> None:
    deadline = time.monotonic() + _LOCK_WAIT_S
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(0.005)
    raise StepError(
        "timeout",
        f"{path} stayed locked for {_LOCK_WAIT_S}s",
        hint="close the program that holds it, and set on_error.retry",
    )


def sync_path(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
