"""The SQL that makes, fills and compares the rows of a PostgreSQL table, within a transaction."""

from collections.abc import Iterable, Sequence

import attrs

from pipo_connectors.failures import StepError
from pipo_connectors.outputs import Write
from pipo_connectors.postgres.layout import Column, Layout
from pipo_connectors.postgres.manifest import LONGEST_NAME, PostgresSettings
from pipo_connectors.postgres.session import Session, text_of
from pipo_connectors.tables.rows import quoted
from pipo_connectors.tables.writing import Names, Records, Run, Writing
from pipo_lang.values import Value, read_stored_json

__all__ = ["Altered", "PostgresTable", "provide"]

# numeric holds any number with all of its digits.
_TYPES = {bool: "boolean", int: "numeric", float: "numeric", dict: "jsonb", list: "jsonb"}


class Altered(Exception):
    """The table's columns are no longer those that its rows were judged by."""


def provide(
    session: Session,
    settings: PostgresSettings,
    writing: Writing,
    writes: Sequence[Write],
    runs: Sequence[Run],
) -> Layout:
    """Create or extend the table, as far as the author allows. The caller has it to itself."""

    def definition(name: str) -> str:
        values = (write.record.get(name) for write in writes)
        first = next((value for value in values if value is not None), None)
        return f"{quoted(name)} {writing.type_of(name) or _TYPES.get(type(first), 'text')}"

    layout, table = Layout.read(session, settings), settings.full_name
    if settings.create and not layout.columns:
        names = [name for name in writing.first_columns(runs) if len(name) <= LONGEST_NAME]
        columns, keys = ", ".join(map(definition, names)), ", ".join(map(quoted, settings.keys))
        session.run((f"create table if not exists {table} ({columns}, primary key ({keys}))", ()))
        layout = Layout.read(session, settings)
    if settings.create == "extend" and (names := writing.new_columns(layout.columns, runs)):
        additions = ", ".join(f"add column if not exists {definition(name)}" for name in names)
        session.run((f"alter table {table} {additions}", ()))
        layout = Layout.read(session, settings)
    return layout


@attrs.frozen
class PostgresTable:
    _session: Session
    _settings: PostgresSettings
    _writing: Writing
    _layout: Layout

    def columns(self) -> Iterable[Column]:
        return self._layout.columns.values()

    def insert(self, names: Names, records: Records, *, updating: Names) -> list[int]:
        settings, layout = self._settings, self._layout
        newer = settings.newer and layout.column(settings.newer).name
        conflict = self._writing.on_conflict(self._real(settings.keys), self._real(updating), newer)
        keys = _listed(settings.keys)
        sql = f"""
            with given as (select * from {layout.given(names)}),
            written as (
                insert into {settings.full_name} as stored ({_listed(self._real(names))})
                select {_listed(names)} from given order by "#"
                {conflict} returning {_listed(self._real(settings.keys))}
            )
            select count(*), case when count(*) < $2 then (
                select json_agg((({keys}) in (table written))::int order by "#") from given
            ) end from written
        """
        params = [layout.encoded(names, records), str(len(records))]
        # Asked after the insert, whose lock keeps the answer true until the commit.
        answer, outline = self._session.run((sql, params), layout.outlining)
        if text_of(outline) != layout.outline:
            raise Altered
        if not (flags := text_of(answer, column=1)):
            return [1] * len(records)
        changes: list[int] = read_stored_json(flags)
        if str(changes.count(1)) != text_of(answer):
            # As with "07" and 7 for an integer. One at a time, each gets its own answer.
            raise StepError("partial", "two packets have the same key", hint="write them again")
        return changes

    def matches(self, names: Names, records: Records, *, empty: Names) -> list[Value]:
        layout = self._layout
        # As JSON, since some types have no equality.
        same = [
            f"to_jsonb({layout.stored(name)}) is not distinct from to_jsonb(given.{quoted(name)})"
            for name in names
        ]
        same += [f"{layout.stored(name)} is null" for name in empty]
        equal = (f"{layout.stored(key)} = given.{quoted(key)}" for key in self._settings.keys)
        sql = f"""
            select json_agg((
                select {" and ".join(same)} from {self._settings.full_name} as stored
                where {" and ".join(equal)}
            ) order by "#") from {layout.given(names)}
        """
        (answer,) = self._session.run((sql, [layout.encoded(names, records)]))
        found: list[Value] = read_stored_json(text_of(answer) or "[]")
        return found

    def _real(self, names: Iterable[str]) -> list[str]:
        return [self._layout.column(name).name for name in names]


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(quoted, names))
