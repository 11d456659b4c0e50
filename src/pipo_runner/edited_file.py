"""Read a file that is about to be edited, and save the edit without harming the file."""

import os
from contextlib import suppress

import attrs

from pipo_connectors.capabilities.file_failures import reporting
from pipo_connectors.capabilities.folder import Folder, make_folders
from pipo_lang.errors import PipoError
from pipo_lang.loading import MAX_BYTES

__all__ = ["EditedFile"]


@attrs.frozen
class EditedFile:
    path: str
    source: bytes

    @classmethod
    def read(cls, path: str) -> "EditedFile":
        with _access_to(path).reading(os.path.realpath(path)) as file:
            if file is None:
                hint = "name a .pipo file; if it is a link, check where it leads"
                raise PipoError("not_found", f"{path} is not a regular file", hint=hint)
            # One byte more than the loader takes, so that it refuses the file and not a part.
            return cls(path, file.read(MAX_BYTES + 1))

    @classmethod
    def create(cls, path: str, content: bytes) -> None:
        """With the folders above it. Raises `conflict` if the name is taken."""
        with reporting(path):
            make_folders(os.path.dirname(path))
            try:
                os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o666))
            except FileExistsError:
                raise PipoError("conflict", f"{path} exists", hint="choose another name") from None
        try:
            _access_to(path).replace(os.path.realpath(path), content)
        except PipoError:
            with suppress(OSError):
                os.unlink(path)
            raise

    def save(self, content: bytes) -> None:
        """Replace it atomically. Its permissions stay, and a link still leads to it."""
        # A rename needs no right to write the file, so it would undo a read-only mark's purpose.
        if not os.access(self.path, os.W_OK):
            raise PipoError("EACCES", f"{self.path} is read-only", hint="make it writable first")
        if self.read(self.path) != self:
            message = f"{self.path} changed while it was being edited"
            raise PipoError("conflict", message, hint="run the command again")
        _access_to(self.path).replace(os.path.realpath(self.path), content)


def _access_to(path: str) -> Folder:
    files = frozenset({os.path.realpath(path)})
    return Folder(base=os.sep, files=files, roots=(), protected=(), writable=True)
