"""Look at folders for someone who is choosing a workspace. Blocking."""

import heapq
import os
from collections.abc import Iterator
from contextlib import suppress

from pipo_connectors.capabilities.folder import make_folders
from pipo_engine.operations.settings import Folders
from pipo_lang.errors import PipoError
from pipo_lang.wording import quoted

__all__ = ["folders_in", "usable_folder"]

_MOST = 500
_DEEPEST = 100


def folders_in(written: str) -> Folders:
    path = _absolute(written)
    try:
        names = heapq.nsmallest(_MOST + 1, _names(path), key=lambda name: (name.casefold(), name))
    except OSError as error:
        code = "not_found" if isinstance(error, FileNotFoundError) else "bad_request"
        message = f"{quoted(path)} cannot be listed: {error.strerror}"
        raise PipoError(code, message, hint="give a folder that the engine may read") from None
    parent = os.path.dirname(path)
    return {
        "path": path,
        "parent": None if parent == path else parent,
        "folders": names[:_MOST],
        "more": len(names) > _MOST,
    }


def usable_folder(written: str, *, create: bool) -> str:
    """Its absolute path, if files can be saved in it."""
    path, another = _absolute(written), "choose a folder that the engine may write to"
    if not os.path.lexists(path):
        if not create:
            hint = "check the path, or send create: true to make it"
            raise PipoError("not_found", f"there is no folder {quoted(path)}", hint=hint)
        if path.count("/") > _DEEPEST:
            message = f"the path is more than {_DEEPEST} folders deep"
            raise PipoError("bad_request", message, hint="choose a shorter one")
        try:
            make_folders(path)
        except OSError as error:
            message = f"{quoted(path)} cannot be made: {error.strerror}"
            raise PipoError("bad_request", message, hint=another) from None
    if not os.path.isdir(path):
        raise PipoError("bad_request", f"{quoted(path)} is not a folder", hint=another)
    if not os.access(path, os.W_OK | os.X_OK):
        raise PipoError("bad_request", f"{quoted(path)} is read-only", hint=another)
    return path


def _absolute(written: str) -> str:
    return "/" + os.path.abspath(os.path.expanduser(written)).lstrip("/")


def _names(path: str) -> Iterator[str]:
    with os.scandir(path) as entries:
        for entry in entries:
            # A link may loop, and a name that is not UTF-8 could not be sent back.
            with suppress(OSError, UnicodeError):
                name = entry.name.encode().decode()
                if not name.startswith(".") and name != "node_modules" and entry.is_dir():
                    yield name
