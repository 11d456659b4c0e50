"""The `file:` provider."""

import os

from pipo_lang.errors import PipoError
from pipo_runner.secrets.providers.deadline import within
from pipo_runner.secrets.providers.decoding import read_saved

__all__ = ["path_of", "read_file"]

TIMEOUT_S = 10.0


def path_of(address: str, *, folder: str) -> str:
    return os.path.join(folder, os.path.expanduser(address))


def read_file(address: str, *, folder: str) -> str:
    if "\0" in address:
        raise PipoError("config", "its path holds a NUL character", hint="correct the path")
    path = path_of(address, folder=folder)

    def read() -> str:
        with open(path, "rb") as file:
            return read_saved(file, origin=path)

    try:
        return within(
            TIMEOUT_S, read, source=path, hint="check its disk or, for a pipe, its writer"
        )
    except OSError as error:
        raise PipoError(
            "config",
            f"{path}: {error.strerror}",
            hint="name a file that this user can read, from the pipeline's folder or from /",
        ) from None
