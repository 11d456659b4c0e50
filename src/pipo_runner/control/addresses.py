"""Bind and connect unix sockets at paths of any length.

The system takes only about 100 bytes as an address, and a home may lie deeper than that.
"""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pipo_lang.errors import PipoError
from pipo_runner.home import Home

__all__ = ["connect", "connect_now", "listening"]

_MOST_BYTES = 103


@contextmanager
def listening(home: Home, path: str) -> Iterator[socket.socket]:
    """The caller holds the claim to that name, so an older socket is stale. Raises `PipoError`."""
    with socket.socket(socket.AF_UNIX) as sock:
        try:
            home.make_run_folder()
            _listen(sock, path)
        except OSError as error:
            raise PipoError(
                "config",
                f"cannot listen on {path}: {error.strerror or error}",
                hint="pass --home with a folder on a local disk that you can write to",
            ) from None
        try:
            yield sock
        finally:
            with suppress(OSError):
                os.unlink(path)


def _listen(sock: socket.socket, path: str) -> None:
    """Replace whatever is at `path`. The socket appears there private and already listening."""
    folder, draft = os.path.dirname(path), f".{os.urandom(6).hex()}"
    with _shortened(folder, spare=len(draft) + 1) as alias:
        sock.bind(os.path.join(alias, draft))
    draft = os.path.join(folder, draft)
    try:
        os.chmod(draft, 0o600)
        sock.listen(socket.SOMAXCONN)
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def connect(sock: socket.socket, path: str) -> None:
    with _shortened(path) as alias:
        sock.connect(alias)


def connect_now(path: str) -> socket.socket:
    """A socket that never blocks: a unix one connects at once or not at all."""
    sock = socket.socket(socket.AF_UNIX)
    try:
        sock.setblocking(False)
        connect(sock, path)
    except OSError:
        sock.close()
        raise
    return sock


@contextmanager
def _shortened(path: str, *, spare: int = 0) -> Iterator[str]:
    if len(os.fsencode(path)) + spare <= _MOST_BYTES:
        yield path
        return
    import tempfile

    is_short = len(os.fsencode(tempfile.gettempdir())) < _MOST_BYTES // 2
    with tempfile.TemporaryDirectory(prefix="pipo-", dir=None if is_short else "/tmp") as folder:
        alias = os.path.join(folder, "to")
        os.symlink(path, alias)
        yield alias
