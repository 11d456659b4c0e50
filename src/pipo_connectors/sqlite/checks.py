"""The delivery checks of a table, on a SQLite file."""

from pipo_connectors.capabilities.folder import Folder
from pipo_connectors.sqlite.manifest import SqliteSettings
from pipo_connectors.sqlite.reader import SqliteReader
from pipo_connectors.tables import checks
from pipo_connectors.tables.settings import RecordExistsSettings, RowCountSettings

__all__ = ["query", "record_exists", "row_count"]


def record_exists(
    settings: RecordExistsSettings, output: SqliteSettings, *, folder: Folder
) -> checks.RecordExists:
    reader = SqliteReader(folder, checks.TIMEOUT_MS, output.table)
    return checks.RecordExists(settings, output, reader)


def row_count(settings: RowCountSettings, output: object, *, folder: Folder) -> checks.RowCount:
    return checks.RowCount(settings, SqliteReader(folder, checks.TIMEOUT_MS))


def query(settings: object, output: object, *, folder: Folder) -> checks.Query:
    return checks.Query(SqliteReader(folder, checks.TIMEOUT_MS))
