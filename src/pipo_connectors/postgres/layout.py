"""A table's columns as the server has them, and how a group of rows travels to them.

The rows are one JSON parameter. The server reads each value as its column's type reads text, so
a list becomes an array or stays JSON as the column asks, and 1.5 is no integer.
"""

from collections.abc import Collection, Mapping, Sequence
from importlib.resources import files
from typing import NamedTuple, Self

import attrs

from pipo_connectors.failures import StepError
from pipo_connectors.postgres.fitting import Unfit, fitter_for
from pipo_connectors.postgres.manifest import PostgresSettings
from pipo_connectors.postgres.session import Session, Statement, text_of
from pipo_connectors.tables.rows import USE_COLUMNS, quoted
from pipo_lang.values import Value, read_stored_json, write_json

__all__ = ["Column", "Layout"]

_COLUMNS = files(__package__).joinpath("columns.sql").read_text()
_OUTLINE = """
select string_agg(concat_ws(' ', attname, atttypid, atttypmod, atthasdef), ',' order by attnum)
from pg_attribute where attrelid = to_regclass($1) and attnum > 0
"""


class Column(NamedTuple):
    name: str
    type: str  # as SQL
    base: str  # the name of the type within any domain or array
    modifier: int
    has_default: bool
    is_kept: bool


@attrs.frozen
class Layout:
    _settings: PostgresSettings
    columns: Mapping[str, Column]  # none if there is no such table
    outline: str | None  # changes when they do

    @classmethod
    def read(cls, session: Session, settings: PostgresSettings) -> Self:
        name = [settings.full_name]
        # The outline first: if the table changes in between, it is the one that is out of date.
        outline, found = session.run((_OUTLINE, name), (_COLUMNS, name))
        columns = [Column(**each) for each in read_stored_json(text_of(found) or "[]")]
        return cls(settings, {column.name: column for column in columns}, text_of(outline))

    @property
    def outlining(self) -> Statement:
        return _OUTLINE, [self._settings.full_name]

    def find(self, name: str) -> Column | None:
        """Whatever its case, since `create table t (userId int)` makes a column `userid`."""
        alike = (each for each in self.columns.values() if each.name.lower() == name.lower())
        return self.columns.get(name) or next(alike, None)

    def column(self, name: str) -> Column:
        if column := self.find(name):
            return column
        table = self._settings.table
        if not self.columns:
            hint = "check its name and schema; `create: true` makes a missing table"
            raise StepError("schema", f"there is no table {table}", hint=hint)
        hint = f"add it, set `create: extend`, or {USE_COLUMNS}"
        raise StepError("schema", f"table {table} has no column named {name}", hint=hint)

    def stored(self, name: str) -> str:
        return f"stored.{quoted(self.column(name).name)}"

    def given(self, names: Sequence[str]) -> str:
        """SQL for the rows in $1: a table with these columns, and `"#"` to count them from 1."""
        typed = ", ".join(f"{quoted(name)} {self.column(name).type}" for name in names)
        return (
            f"rows from (json_to_recordset($1) as ({typed})) with ordinality "
            f'as given ({", ".join(map(quoted, names))}, "#")'
        )

    def encoded(self, names: Collection[str], records: Sequence[Mapping[str, Value]]) -> str:
        """That $1. Raises if some column would not give its value back."""
        settings = self._settings
        for name in names:
            column = self.column(name)
            may_be_guessed = bool(settings.create) and name not in settings.types
            if fit := fitter_for(column.base, column.modifier, may_be_guessed=may_be_guessed):
                try:
                    records = [
                        each if (value := fit(each[name])) is each[name] else {**each, name: value}
                        for each in records
                    ]
                except Unfit as unfit:
                    message = f"{settings.table}.{column.name} is {column.type}, which {unfit.harm}"
                    raise StepError("encode", message, hint=unfit.hint) from None
        return write_json(records)
