"""A new folder that only this user can open, for as long as one call needs it."""

import os
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

import attrs
import trio

from pipo_connectors.failures import StepError

__all__ = ["Scratch", "open_scratch"]


@attrs.frozen
class Scratch:
    path: str

    def path_of(self, name: str) -> str:
        assert "/" not in name
        return os.path.join(self.path, name)

    async def read(self, name: str, *, at_most: int = 2**20) -> bytes | None:
        """None if there is no such file."""
        content = await trio.to_thread.run_sync(self._read, self.path_of(name), at_most + 1)
        if content and len(content) > at_most:
            message = f"the program wrote more than {at_most:,} bytes to {name}"
            raise StepError("too_large", message, hint="ask it for less")
        return content

    def _read(self, path: str, size: int) -> bytes | None:
        if not (os.path.isfile(path) and os.access(path, os.R_OK)):
            return None
        with open(path, "rb") as file:
            return file.read(size)

    def _write(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            with open(self.path_of(name), "xb") as file:
                file.write(content)


@asynccontextmanager
async def open_scratch(files: Mapping[str, bytes]) -> AsyncIterator[Scratch]:
    def make() -> tempfile.TemporaryDirectory[str]:
        folder = tempfile.TemporaryDirectory(prefix="pipo-", ignore_cleanup_errors=True)
        Scratch(folder.name)._write(files)
        return folder

    try:
        folder = await trio.to_thread.run_sync(make)
    except OSError as error:
        message = f"cannot make a temporary folder: {error.strerror}"
        raise StepError("io", message, hint="free some space, or set TMPDIR") from None
    try:
        yield Scratch(folder.name)
    finally:
        with trio.move_on_after(5, shield=True):
            await trio.to_thread.run_sync(folder.cleanup, abandon_on_cancel=True)
