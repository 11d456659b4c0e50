"""Open a journal file: refuse one that is damaged or too new, and migrate the rest."""

import os
import re
import sqlite3
from contextlib import closing
from importlib import resources
from importlib.resources.abc import Traversable
from urllib.parse import quote

from pipo_lang.errors import PipoError

__all__ = ["connect", "damaged", "format_of", "named_queries", "open_for_writing"]

_APPLICATION_ID = 0x5049504F  # "PIPO"
_OLDEST_SQLITE = (3, 35)
_FILES = resources.files(__package__)


def named_queries(file: Traversable = _FILES / "queries.sql") -> dict[str, str]:
    parts = re.split(r"^-- name: (\w+)\n", file.read_text(), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def connect(path: str, mode: str) -> sqlite3.Connection:
    return sqlite3.connect(
        f"file:{quote(path)}?mode={mode}",
        uri=True,
        timeout=5,
        isolation_level=None,
        check_same_thread=False,
    )


def open_for_writing(path: str) -> sqlite3.Connection:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise PipoError(
            "config",
            f"this Python has SQLite {sqlite3.sqlite_version}, and Pipo needs 3.35 or newer",
            hint="use a newer build of Python",
        )
    migrations = sorted((_FILES / "migrations").iterdir(), key=lambda file: file.name)
    applied = format_of(path) if os.path.exists(path) else 0
    if applied > len(migrations):
        raise PipoError(
            "journal",
            f"{path} has format {applied}, and this Pipo knows formats up to {len(migrations)}",
            hint="upgrade Pipo; the file was left as it is",
        )
    db = connect(path, "rwc")
    try:
        db.executescript(
            """
            pragma auto_vacuum = incremental;
            pragma journal_mode = wal;
            pragma synchronous = full;
            pragma fullfsync = on;
            pragma temp_store = memory;
            pragma wal_autocheckpoint = 4000;
            pragma journal_size_limit = 33554432;
            """
        )
        for number, migration in enumerate(migrations[applied:], applied + 1):
            db.executescript(
                f"begin; {migration.read_text()}; pragma application_id = {_APPLICATION_ID}; "
                f"pragma user_version = {number}; commit"
            )
    except sqlite3.Error:
        db.close()
        raise
    return db


def damaged(path: str, cause: object) -> PipoError:
    return PipoError(
        "journal",
        f"the journal {path} is damaged: {cause}",
        hint="it was left as it is; restore a backup, or move its folder away to start afresh",
    )


def format_of(path: str) -> int:
    # Read-only: closing a writable connection would fold the WAL into a damaged file.
    with closing(connect(path, "ro")) as db:
        tables, owner, format, size = db.execute(
            "select (select count(*) from sqlite_schema), application_id, user_version, "
            "page_count * page_size from pragma_application_id, pragma_user_version, "
            "pragma_page_count, pragma_page_size"
        ).fetchone()
    if tables and owner != _APPLICATION_ID:
        raise damaged(path, "it is some other database")
    # With a WAL beside it, SQLite notices a shortened file only when it meets a lost page.
    if size > sum(os.path.getsize(file) for file in (path, f"{path}-wal") if os.path.exists(file)):
        raise damaged(path, "it is cut short")
    return int(format)
