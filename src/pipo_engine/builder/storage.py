"""Read and write the builder's files, and never replace what the page has not seen. Blocking."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from pipo_lang.errors import PipoError
from pipo_lang.loading import MAX_BYTES
from pipo_runner.edited_file import EditedFile
from pipo_runner.operations.handling import OperationError

__all__ = ["Stored", "hash_of", "read", "write"]

_CODES = {"EACCES": "forbidden", "io": "bad_request", "disk_full": "unavailable"}


class Stored(NamedTuple):
    content: bytes
    is_new: bool


def hash_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def read(path: str) -> bytes | None:
    """None if nothing has that name."""
    if not os.path.lexists(path):
        return None
    if not os.path.isfile(path):
        hint = "name a file; if it is a link, check where it leads"
        raise PipoError("bad_request", f"{path} is not a regular file", hint=hint)
    with _as_refusals():
        return _bounded(path, EditedFile.read(path).source)


def write(
    path: str, content_for: Callable[[bytes], bytes], *, expect: str | None, overwrite: bool
) -> Stored:
    """`content_for` is given what the file holds now. If it gives that back, nothing is written."""
    old = read(path)
    content = _bounded(path, content_for(old or b""))
    found = None if old is None else hash_of(old)
    if found != expect and not overwrite:
        fault = "has changed since it was opened" if found else "has been deleted"
        hint = "open it again" if expect else "choose another name"
        message = f"{path} {fault if expect else 'exists already'}"
        raise OperationError("conflict", message, hint=f"{hint}, or overwrite it", hash=found)
    with _as_refusals():
        if old is None:
            EditedFile.create(path, content)
        elif content != old:
            EditedFile(path, old).save(content)
    return Stored(content, is_new=old is None)


def _bounded(path: str, content: bytes) -> bytes:
    if len(content) > MAX_BYTES:
        hint = "keep bulk data in files of its own"
        raise PipoError("too_large", f"{path} is too large: the builder takes 1 MiB", hint=hint)
    return content


@contextmanager
def _as_refusals() -> Iterator[None]:
    try:
        yield
    except PipoError as error:
        code = _CODES.get(error.code, error.code)
        hint = "open it again, or choose another name" if code == "conflict" else error.hint
        raise PipoError(code, error.message, hint=hint) from None
