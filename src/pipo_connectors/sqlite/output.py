"""Write a group of rows in one transaction, and account for every one of them."""

import sqlite3
from collections.abc import Sequence
from itertools import groupby

from pipo_connectors.capabilities.folder import Folder
from pipo_connectors.failures import StepError
from pipo_connectors.outputs import Announce, Write, Written
from pipo_connectors.sqlite.databases import Databases, bound, quoted
from pipo_connectors.sqlite.manifest import SqliteSettings
from pipo_connectors.sqlite.statements import for_rows
from pipo_lang.values import Value, read_stored_json

__all__ = ["SqliteOutput"]

Names = tuple[str, ...]
Rows = Sequence[Sequence[object]]

_ROWID_ALIASES = frozenset({"rowid", "oid", "_rowid_"})


class SqliteOutput:
    def __init__(self, settings: SqliteSettings, fields: Sequence[str], *, folder: Folder) -> None:
        self._declared = tuple(settings.columns or fields)
        self._settings = settings
        self._table = quoted(settings.table)
        self._key = quoted(settings.key)
        self._databases = Databases(folder)

    def write(self, writes: Sequence[Write], announce: Announce) -> list[Written]:
        written: list[Written] = []
        with self._databases.using(writes[0].target) as db, db:
            db.execute("begin immediate")
            if self._settings.create:
                self._create(db, (*self._declared, *writes[0].record))
            for (names, replaces), alike in groupby(writes, key=self._kind_of):
                written += self._write_alike(db, names, list(alike), replaces=replaces)
        return written

    def close(self) -> None:
        self._databases.close()

    def _kind_of(self, write: Write) -> tuple[Names, bool]:
        return tuple(write.record), write.earlier is not None and self._owns_its_row(write)

    def _owns_its_row(self, write: Write) -> bool:
        assert write.earlier
        match self._settings.mode:
            case "insert":
                return True
            case "ignore":
                return bool(write.earlier.result["changes"])
            case "upsert":
                return write.claim is None  # under a shared key, other packets fill in the rest

    def _create(self, db: sqlite3.Connection, names: Names) -> None:
        # No declared types: SQLite would turn the text "007" into the number 7.
        columns = ", ".join(map(quoted, {name.lower(): name for name in names}.values()))
        db.execute(
            f"create table if not exists {self._table} ({columns}, primary key ({self._key}))"
        )

    def _write_alike(
        self, db: sqlite3.Connection, names: Names, writes: list[Write], *, replaces: bool
    ) -> list[Written]:
        self._refuse_rowid_aliases(db, names)
        rows = [bound(write.record.values()) for write in writes]
        changes = [1] * len(rows)
        if replaces:
            self._insert_all(db, names, rows, updating=(*names, *self._others(db, names)))
        else:
            db.execute("savepoint hopeful")
            if self._insert(db, names, rows, updating=self._updated(names)) != len(rows):
                db.execute("rollback to hopeful")
                changes = self._insert_beside_stored(db, names, rows, writes)
        at_key = names.index(self._settings.key)
        keys = [(row[at_key],) for row in rows]
        return [
            Written({"rowid": rowid, "changes": changed}, receipt=key)
            for rowid, changed, (key,) in zip(self._rowids(db, keys), changes, keys, strict=True)
        ]

    def _updated(self, names: Names) -> Names:
        return names if self._settings.mode == "upsert" else ()

    def _others(self, db: sqlite3.Connection, names: Names) -> Names:
        """The table's other columns, but for its primary key, which other tables may refer to."""
        given = {name.lower() for name in names}
        sql = "select name from pragma_table_info(?) where not pk"
        found = db.execute(sql, (self._settings.table,))
        return tuple(name for (name,) in found if name.lower() not in given)

    def _insert_all(
        self, db: sqlite3.Connection, names: Names, rows: Rows, *, updating: Names
    ) -> None:
        if self._insert(db, names, rows, updating=updating) != len(rows):
            raise StepError(
                "constraint",
                f"{self._settings.table} ignored the row",
                hint="look for a trigger, or a constraint with ON CONFLICT IGNORE",
            )

    def _insert(self, db: sqlite3.Connection, names: Names, rows: Rows, *, updating: Names) -> int:
        """Give the number of rows that were added or updated.

        Where a key is taken, the columns in `updating` become what they would be in a new row.
        """
        columns = [quoted(name) for name in names]
        updates = ", ".join(f"{column} = excluded.{column}" for column in map(quoted, updating))
        action = f"update set {updates}" if updating else "nothing"
        sql = (
            f"insert into {self._table} ({', '.join(columns)}) select * from :rows where true "
            f"on conflict ({self._key}) do {action}"
        )
        return sum(db.execute(*statement).rowcount for statement in for_rows(sql, rows))

    def _insert_beside_stored(
        self, db: sqlite3.Connection, names: Names, rows: Rows, writes: list[Write]
    ) -> list[int]:
        """Some rows were passed over. Make sure that each had a right to be."""
        # The + makes SQLite convert our value for the column, as it did when storing it.
        given = {name: f"+given.column{n}" for n, name in enumerate(names, 1)}
        same = " and ".join(
            f"stored.{quoted(name)} is {given[name]} collate binary" for name in names
        )
        for name in self._left_empty(db, names):
            same += f" and stored.{quoted(name)} is null"
        found = self._look_up(db, same, key=given[self._settings.key], rows=rows)
        if self._settings.mode == "insert" and 0 in found:
            raise StepError(
                "constraint",
                f"{self._settings.table} already has a different row "
                f"with {self._settings.key} = {writes[found.index(0)].key}",
                hint="set `mode: upsert` to update such rows, or `mode: ignore` to keep them",
            )
        changes = [int(match is None or self._settings.mode == "upsert") for match in found]
        due = [row for row, changed in zip(rows, changes, strict=True) if changed]
        self._insert_all(db, names, due, updating=self._updated(names))
        return changes

    def _left_empty(self, db: sqlite3.Connection, names: Names) -> list[str]:
        """The declared columns that a row with only these names would leave NULL."""
        sql = "select lower(name) from pragma_table_info(?) where dflt_value is null"
        without_default = {name for (name,) in db.execute(sql, (self._settings.table,))}
        return [n for n in self._declared if n not in names and n.lower() in without_default]

    def _rowids(self, db: sqlite3.Connection, keys: Rows) -> list[Value]:
        try:
            return self._look_up(db, "stored._rowid_", key="+given.column1", rows=keys)
        except sqlite3.OperationalError as error:
            if "no such column" not in str(error):
                raise
            return [None] * len(keys)  # a WITHOUT ROWID table

    def _look_up(self, db: sqlite3.Connection, what: str, *, key: str, rows: Rows) -> list[Value]:
        """For each given row: `what` of the stored row with its key, or None."""
        sql = (
            f"select json_group_array((select {what} from {self._table} as stored "
            f"where stored.{self._key} = {key})) from :rows as given"
        )
        answers = (db.execute(*statement).fetchone()[0] for statement in for_rows(sql, rows))
        return [value for answer in answers for value in read_stored_json(answer)]

    def _refuse_rowid_aliases(self, db: sqlite3.Connection, names: Names) -> None:
        """SQLite takes these names for the row's id when the table has no such column."""
        for name in _ROWID_ALIASES.intersection(map(str.lower, names)):
            sql = "select 1 from pragma_table_info(?) where lower(name) = ?"
            if not db.execute(sql, (self._settings.table, name)).fetchall():
                raise StepError(
                    "schema",
                    f"table {self._settings.table} has no column named {name}",
                    hint="add the column, or choose the columns with output.with.columns",
                )
