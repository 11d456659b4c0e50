"""The settings of the `sqlite` output and its checks."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

import attrs

from pipo_connectors.manifest import Grant, Manifest, OutputManifest
from pipo_connectors.sqlite.rows import DEFAULT_KEY, SQL_NAME, prepare_row
from pipo_lang.model.catalog import Problem
from pipo_lang.model.fields import PATH, AuthorText, Limits, Shape

__all__ = ["SQLITE", "RecordExistsSettings", "RowCountSettings", "SqliteSettings"]

SqlName = Annotated[str, Shape(f"^{SQL_NAME}$", "a letter or _, then letters, digits or _")]
Sql = Annotated[str, AuthorText("write ? in the SQL, and put the value in `params`")]
Params = Annotated[list[Any], "A value for each ? in the SQL."]


@attrs.frozen(kw_only=True)
class SqliteSettings:
    """Write each packet as one row of a SQLite table."""

    path: Annotated[str, "The database, relative to the pipeline file.", PATH]
    table: Annotated[SqlName, "The table."]
    create: Annotated[bool, "Create the table if it is missing."] = False
    mode: Annotated[
        Literal["insert", "upsert", "ignore"],
        "If the key is taken by a different row: fail, update that row, or keep it.",
    ] = "insert"
    key: Annotated[SqlName, "The column that identifies a row. It must be unique."] = DEFAULT_KEY
    columns: Annotated[
        dict[SqlName, Any] | None, "Each column's value. Default: the fields of the data."
    ] = None


@attrs.frozen(kw_only=True)
class RecordExistsSettings:
    """The output's table has a row with these values."""

    where: Annotated[dict[str, Any], "Columns and their values.", Limits(minProperties=1)]


@attrs.frozen(kw_only=True)
class RowCountSettings:
    """A query returns enough rows."""

    query: Annotated[Sql, "A read-only query."]
    params: Params = attrs.Factory(list)
    min: Annotated[Annotated[int, Limits(minimum=0)] | str, "The fewest rows that pass."] = 1


@attrs.frozen(kw_only=True)
class QuerySettings:
    """A query's first value is not NULL, 0 or empty."""

    sql: Annotated[Sql | None, "A read-only query."] = None
    query: Annotated[Sql | None, "Another name for `sql`."] = None
    params: Params = attrs.Factory(list)


def _key_is_a_column(settings: SqliteSettings) -> Iterator[Problem]:
    if settings.columns is not None and settings.key not in settings.columns:
        yield Problem(
            code="P037",
            message=f"columns lacks the key column '{settings.key}'",
            hint=f'add {settings.key}: "${{meta.packet_id}}", or set `key` to one of the columns',
            path=("columns",),
            at="key",
        )


def _has_sql(settings: QuerySettings) -> Iterator[Problem]:
    if settings.sql is None and settings.query is None:
        yield Problem(
            code="P002",
            message="the query check needs 'sql'",
            hint="add with: {sql: 'select 1 from people where id = ?', params: [...]}",
        )


_CHECKS = "pipo_connectors.sqlite.checks"

SQLITE = OutputManifest(
    settings=SqliteSettings,
    starter={"path": "./out/data.db", "table": "packets", "create": True},
    problems=_key_is_a_column,
    grants=lambda settings: [Grant("write", settings.path)],
    prepare=prepare_row,
    implementation="pipo_connectors.sqlite.output:SqliteOutput",
    batches=True,
    checks={
        "record_exists": Manifest(
            settings=RecordExistsSettings, implementation=f"{_CHECKS}:RecordExists"
        ),
        "row_count": Manifest(settings=RowCountSettings, implementation=f"{_CHECKS}:RowCount"),
        "query": Manifest(
            settings=QuerySettings, problems=_has_sql, implementation=f"{_CHECKS}:Query"
        ),
    },
)
