"""The settings of the `sqlite` output, tap and lookup."""

from typing import Annotated

import attrs

from pipo_connectors.manifest import Grant, OutputManifest, TapManifest, TransformManifest
from pipo_connectors.outputs import Write
from pipo_connectors.tables.rows import for_a_tap, prepare_row
from pipo_connectors.tables.settings import (
    LookupSettings,
    TableSettings,
    checks_in,
    is_upsert,
    table_problems,
)
from pipo_lang.model.fields import PATH
from pipo_lang.values import Value, as_text

__all__ = ["SQLITE", "SQLITE_LOOKUP", "SQLITE_TAP", "SqliteLookupSettings", "SqliteSettings"]


@attrs.frozen(kw_only=True, slots=False)
class _File:
    path: Annotated[str, "The database, relative to the pipeline file.", PATH]


@attrs.frozen(kw_only=True, slots=False)
class SqliteSettings(TableSettings, _File):
    """Write each packet as one row of a SQLite table."""


@attrs.frozen(kw_only=True, slots=False)
class SqliteLookupSettings(LookupSettings, _File):
    """Look rows up in a SQLite database."""


def _prepare(settings: dict[str, Value], data: Value, unit_id: str) -> Write:
    return prepare_row(settings, data, unit_id, as_text(settings.get("path")))


SQLITE = OutputManifest(
    settings=SqliteSettings,
    starter={"path": "./out/data.db", "table": "packets", "create": True},
    problems=table_problems,
    grants=lambda settings: [Grant("write", settings.path)],
    prepare=_prepare,
    overwrites=is_upsert,
    implementation="pipo_connectors.sqlite.output:SqliteOutput",
    batches=True,
    checks=checks_in("pipo_connectors.sqlite.checks"),
)

SQLITE_TAP = TapManifest(
    settings=SqliteSettings,
    starter={"path": "./out/<id>.db", "table": "packets", "create": True},
    problems=table_problems,
    grants=SQLITE.grants,
    prepare=for_a_tap(_prepare),
    implementation="pipo_connectors.sqlite.steps:tap",
)

SQLITE_LOOKUP = TransformManifest(
    settings=SqliteLookupSettings,
    starter={
        "path": "./data.db",
        "query": "select * from people where id = ?",
        "params": ["${data.id}"],
    },
    grants=lambda settings: [Grant("read", settings.path)],
    implementation="pipo_connectors.sqlite.steps:lookup",
)
