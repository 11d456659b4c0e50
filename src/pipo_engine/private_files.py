"""The engine's state files: for their owner's eyes only, and replaced whole. Blocking; no trio."""

import fcntl
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from pipo_connectors.capabilities.folder import make_folders, sync_path
from pipo_lang.errors import PipoError
from pipo_lang.values import Value, write_json_indented
from pipo_runner.home import Home

__all__ = ["changing", "locked", "write_private", "write_private_json"]

_LOCK_WAIT_S = 10


def write_private(path: str, text: str) -> None:
    """Leave the file 0600. A reader, or a crash, sees the old one or the new one.

    A link is followed. Raises `PipoError` if the disk refuses.
    """
    real = os.path.realpath(path)
    folder, name = os.path.split(real)
    with changing(path):
        make_folders(folder, mode=0o700)
        descriptor, draft = tempfile.mkstemp(prefix=f".{name}.", suffix=".tmp", dir=folder)
        try:
            with open(descriptor, "wb") as file:
                file.write(text.encode())
                file.flush()
                os.fsync(descriptor)
            os.replace(draft, real)
        except BaseException:
            with suppress(OSError):
                os.unlink(draft)
            raise
        sync_path(folder)


def write_private_json(path: str, value: Value) -> None:
    write_private(path, f"{write_json_indented(value)}\n")


@contextmanager
def locked(home: Home, name: str) -> Iterator[None]:
    """Keep out other threads and processes that lock this name, to read and then write."""
    path = os.path.join(home.run, f"{name}.lock")
    with ExitStack() as held:
        with changing(path):
            home.make_run_folder()
            descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o600)
            held.callback(os.close, descriptor)
            _wait_for_lock(descriptor, path)
        yield


@contextmanager
def changing(path: str) -> Iterator[None]:
    """Turn the disk's refusal into a `PipoError`."""
    try:
        yield
    except OSError as error:
        message = f"cannot write {path}: {error.strerror}"
        hint = "check the folder's permissions and the disk's free space"
        raise PipoError("config", message, hint=hint) from None


def _wait_for_lock(descriptor: int, path: str) -> None:
    deadline = time.monotonic() + _LOCK_WAIT_S
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(0.005)
    message = f"{path} stayed locked for {_LOCK_WAIT_S}s"
    raise PipoError("unavailable", message, hint="see whether a pipo command is suspended")
