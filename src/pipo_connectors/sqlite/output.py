"""Write a group of rows to a SQLite file in one transaction."""

from collections.abc import Sequence

from pipo_connectors.capabilities.folder import Folder
from pipo_connectors.outputs import Announce, Write, Written
from pipo_connectors.sqlite.databases import Databases
from pipo_connectors.sqlite.manifest import SqliteSettings
from pipo_connectors.sqlite.table import SqliteTable
from pipo_connectors.tables.writing import Writing

__all__ = ["SqliteOutput"]


class SqliteOutput:
    def __init__(self, settings: SqliteSettings, fields: Sequence[str], *, folder: Folder) -> None:
        self._settings = settings
        self._writing = Writing(settings, fields)
        self._databases = Databases(folder)

    def write(self, writes: Sequence[Write], announce: Announce) -> list[Written]:
        writing, create, key = self._writing, self._settings.create, self._settings.keys[0]
        runs = writing.runs(writes, in_order=True)
        with self._databases.using(writes[0].target) as db, db:
            db.execute("begin immediate")
            table = SqliteTable(db, writing)
            if create:
                table.create(writing.first_columns(runs))
            if create == "extend":
                table.extend(writing.new_columns([each.name for each in table.columns()], runs))
            changes = writing.write(table, writes, runs)
            rowids = table.rowids([write.record for write in writes])
        return [
            Written({"rowid": rowid, "changes": changed}, write.record[key])
            for rowid, changed, write in zip(rowids, changes, writes, strict=True)
        ]

    def close(self) -> None:
        self._databases.close()
