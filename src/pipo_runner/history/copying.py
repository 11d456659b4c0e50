"""Back up a journal, while a runner writes to it or not."""

import os
import sqlite3
import tempfile
from contextlib import closing, suppress

from pipo_connectors.capabilities.folder import sync_path
from pipo_lang.errors import PipoError
from pipo_runner.history.reading import Reader
from pipo_runner.home import Home
from pipo_runner.journal.opening import connect
from pipo_runner.operations.handling import Progress, no_progress

__all__ = ["backup"]

_PAGES_A_STEP = 2048
_SIDE_FILES = ("-wal", "-shm", "-journal")


def backup(home: Home, pipeline: str, target: str, progress: Progress = no_progress) -> int:
    """Copy the journal as it is now to a new file, whole or not at all. Gives its size.

    `progress` counts pages.
    """
    home.require_pipeline(pipeline)
    journal, target = home.journal_of(pipeline), os.path.abspath(target)
    _require_free(target, journal)
    folder = os.path.dirname(target)
    with closing(Reader(journal)) as reader:
        try:
            descriptor, partial = tempfile.mkstemp(".partial", ".pipo-", folder)
            os.close(descriptor)
            try:
                _copy(reader, partial, progress)
                sync_path(partial)
                _name(partial, target)
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(partial)
            sync_path(folder)
            return os.path.getsize(target)
        except FileExistsError:
            raise _taken(target) from None
        except (OSError, sqlite3.OperationalError) as error:
            raise PipoError(
                "io",
                f"cannot write {target}: {getattr(error, 'strerror', error)}",
                hint="name a file in a folder that exists, has room, and that you can write to",
            ) from None


def _require_free(target: str, journal: str) -> None:
    if os.path.realpath(target) in [os.path.realpath(journal) + end for end in ("", *_SIDE_FILES)]:
        raise PipoError(
            "conflict", f"{target} belongs to the journal itself", hint="name a file elsewhere"
        )
    # SQLite would play a log that it finds beside the copy into it.
    for path in (target, f"{target}-wal", f"{target}-journal"):
        if os.path.lexists(path):
            raise _taken(path)


def _copy(reader: Reader, path: str, progress: Progress) -> None:
    def report(status: int, remaining: int, total: int) -> None:
        progress(total - remaining, total)

    # Without a snapshot of its own, a backup starts over after each of the runner's commits.
    with reader.snapshot(), closing(connect(path, "rw")) as copy:
        copy.executescript("pragma journal_mode = off; pragma synchronous = off")
        reader.db.backup(copy, pages=_PAGES_A_STEP, progress=report)
        # The copy inherits WAL mode, in which even a read leaves files beside it.
        copy.executescript("select 1 from sqlite_schema; pragma journal_mode = delete")


def _name(partial: str, target: str) -> None:
    try:
        os.link(partial, target)  # unlike a rename, it never replaces a file
    except OSError:
        # A disk without links, such as a FAT stick: claim the name first.
        os.close(os.open(target, os.O_CREAT | os.O_EXCL, 0o600))
        os.replace(partial, target)


def _taken(path: str) -> PipoError:
    return PipoError("conflict", f"{path} already exists", hint="name a new file, or remove it")
