"""The SQL that makes, fills and compares the rows of a SQLite table, within a transaction."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from pipo_connectors.failures import StepError
from pipo_connectors.sqlite.databases import bound
from pipo_connectors.sqlite.statements import for_rows
from pipo_connectors.tables.rows import quoted
from pipo_connectors.tables.writing import Names, Records, Writing
from pipo_lang.values import Value, read_stored_json

__all__ = ["SqliteTable"]

Rows = Sequence[Sequence[object]]

_ROWID_ALIASES = frozenset({"rowid", "oid", "_rowid_"})
_COLUMNS = """
select json_group_array(json_array(name, dflt_value is not null, pk or hidden))
from pragma_table_xinfo(?)
"""


class _Column(NamedTuple):
    name: str
    has_default: bool
    is_kept: bool


class SqliteTable:
    def __init__(self, db: sqlite3.Connection, writing: Writing) -> None:
        self._db = db
        self._writing = writing
        self._settings = writing.settings
        self._name = quoted(writing.settings.table)

    def columns(self) -> list[_Column]:
        (found,) = self._db.execute(_COLUMNS, (self._settings.table,)).fetchone()
        return [_Column(*each) for each in read_stored_json(found)]

    def create(self, names: Sequence[str]) -> None:
        columns, keys = map(self._definition, names), map(quoted, self._settings.keys)
        self._db.execute(
            f"create table if not exists {self._name} "
            f"({', '.join(columns)}, primary key ({', '.join(keys)}))"
        )

    def extend(self, names: Sequence[str]) -> None:
        self._refuse_rowid_aliases(names)  # such a column would hide the rows' ids
        for name in names:
            self._db.execute(f"alter table {self._name} add column {self._definition(name)}")

    def insert(self, names: Names, records: Records, *, updating: Names) -> list[int]:
        self._refuse_rowid_aliases(names)
        rows = [bound(record.values()) for record in records]
        self._db.execute("savepoint hopeful")
        if self._insert(names, rows, updating) == len(rows):
            return [1] * len(rows)
        # RETURNING would say which were passed over, at the price of the GIL for each row.
        self._db.execute("rollback to hopeful")
        stays = "false" if updating else "true"
        if updating and (newer := self._settings.newer):
            stays = f"stored.{quoted(newer)} > {_given(names, newer)}"
        changes = [int(not each) for each in self._look_up(stays, names, rows)]
        due = [row for row, changed in zip(rows, changes, strict=True) if changed]
        if self._insert(names, due, updating) != len(due):
            raise self._writing.ignored()
        return changes

    def matches(self, names: Names, records: Records, *, empty: Names) -> list[Value]:
        same = [f"stored.{quoted(name)} is {_given(names, name)} collate binary" for name in names]
        same += [f"stored.{quoted(name)} is null" for name in empty]
        return self._look_up(" and ".join(same), names, [bound(r.values()) for r in records])

    def rowids(self, records: Records) -> list[Value]:
        keys = self._settings.keys
        rows = list(zip(*(bound([each[key] for each in records]) for key in keys), strict=True))
        try:
            return self._look_up("stored._rowid_", keys, rows)
        except sqlite3.OperationalError as error:
            if "no such column" not in str(error):
                raise
            return [None] * len(rows)  # a WITHOUT ROWID table

    def _definition(self, name: str) -> str:
        # No type unless the author gives one: SQLite would turn the text "007" into the number 7.
        return f"{quoted(name)} {self._writing.type_of(name) or ''}".rstrip()

    def _insert(self, names: Names, rows: Rows, updating: Names) -> int:
        conflict = self._writing.on_conflict(self._settings.keys, updating, self._settings.newer)
        sql = (
            f"insert into {self._name} as stored ({', '.join(map(quoted, names))}) "
            f"select * from :rows where true {conflict}"
        )
        return sum(self._db.execute(*statement).rowcount for statement in for_rows(sql, rows))

    def _look_up(self, what: str, names: Names, rows: Rows) -> list[Value]:
        """For each given row: `what` of the stored row with its key, or None."""
        equal = (f"stored.{quoted(key)} = {_given(names, key)}" for key in self._settings.keys)
        sql = (
            f"select json_group_array((select {what} from {self._name} as stored "
            f"where {' and '.join(equal)})) from :rows as given"
        )
        answers = (self._db.execute(*statement).fetchone()[0] for statement in for_rows(sql, rows))
        return [value for answer in answers for value in read_stored_json(answer)]

    def _refuse_rowid_aliases(self, names: Sequence[str]) -> None:
        """SQLite takes these names for the row's id when the table has no such column."""
        for name in _ROWID_ALIASES.intersection(map(str.lower, names)):
            if all(column.name.lower() != name for column in self.columns()):
                raise StepError(
                    "schema",
                    f"table {self._settings.table} has no column named {name}",
                    hint="add the column, or choose the columns with output.with.columns",
                )


def _given(names: Names, name: str) -> str:
    # The + makes SQLite convert our value for the column, as it did when storing it.
    return f"+given.column{names.index(name) + 1}"
