"""The engine key, which lets a script that can read the home act as the owner. No trio."""

import os
import re
from contextlib import suppress

from pipo_engine.access.tokens import new_token
from pipo_engine.private_files import write_private
from pipo_runner.home import Home

__all__ = ["ensure_key", "key_file", "read_key", "rotate_key"]

_KEY = re.compile(rb"[!-~]{32,}")
_LONGEST = 1024


def key_file(home: Home) -> str:
    return os.path.join(home.path, "engine.key")


def read_key(home: Home) -> str | None:
    """None if it is missing, or too short to be safe."""
    with suppress(OSError), open(key_file(home), "rb", buffering=0) as file:
        if found := _KEY.fullmatch(file.read(_LONGEST).strip()):
            return found[0].decode()
    return None


def ensure_key(home: Home) -> None:
    if not read_key(home):
        rotate_key(home)
    with suppress(OSError):  # it may be mounted read-only
        os.chmod(key_file(home), 0o600)


def rotate_key(home: Home) -> None:
    write_private(key_file(home), f"{new_token()}\n")
