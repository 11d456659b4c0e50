"""Read a module's files within limits, and remember the hash of each."""

import hashlib
import os

from pipo_lang.errors import PipoError
from pipo_runner.compiler.disks import Disk
from pipo_runner.functions.modules.problems import problem

__all__ = ["MOST_BYTES", "MOST_FILES", "MOST_FILE_BYTES", "SourceFiles", "TooLarge"]

MOST_FILES = 3_000
MOST_FILE_BYTES = 4 << 20
MOST_BYTES = 16 << 20


class TooLarge(Exception):
    """Ends the reading, where any other problem ends only its own file."""

    def __init__(self, name: str, message: str) -> None:
        self.problem: PipoError = problem(
            name,
            None,
            message,
            hint="import less: a package's subpath, such as 'lodash-es/chunk.js', is far smaller",
        )


class SourceFiles:
    def __init__(self, folder: str, disk: Disk) -> None:
        self.disk = disk
        self._folder = disk.real(folder)
        self._bytes = 0
        self.hashes: dict[str, str] = {}

    def path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self._folder, name))

    def name(self, path: str) -> str:
        return os.path.relpath(path, self._folder).replace(os.sep, "/")

    def read(self, name: str) -> bytes:
        """Raises PipoError or TooLarge."""
        if len(self.hashes) >= MOST_FILES:
            raise TooLarge(name, f"the module imports more than {MOST_FILES:,} files")
        # Opening a named pipe would wait for ever.
        if not self.disk.is_file(self.path(name)):
            raise problem(
                name, None, "no such file", hint="give a path relative to the pipeline file"
            )
        try:
            raw = self.disk.read(self.path(name), MOST_FILE_BYTES + 1)
        except OSError as error:
            raise problem(
                name, None, f"cannot be read: {error.strerror}", hint="check its permissions"
            ) from None
        if len(raw) > MOST_FILE_BYTES:
            raise TooLarge(name, f"the file is larger than {MOST_FILE_BYTES >> 20} MiB")
        self._bytes += len(raw)
        if self._bytes > MOST_BYTES:
            raise TooLarge(name, f"the module and its imports exceed {MOST_BYTES >> 20} MiB")
        self.hashes[name] = hashlib.sha256(raw).hexdigest()
        return raw
