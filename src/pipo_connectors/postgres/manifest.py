"""The settings of the `postgres` output, tap and lookup."""

import functools
import re
from collections.abc import Iterator
from typing import Annotated

import attrs

from pipo_connectors.extras import Extra
from pipo_connectors.manifest import Grant, OutputManifest, TapManifest, TransformManifest
from pipo_connectors.outputs import Write
from pipo_connectors.tables.rows import for_a_tap, prepare_row, quoted
from pipo_connectors.tables.settings import (
    LookupSettings,
    SqlName,
    TableSettings,
    checks_in,
    is_upsert,
    table_problems,
)
from pipo_lang.model.catalog import Problem
from pipo_lang.model.fields import SECRET, AuthorText
from pipo_lang.values import Value, as_text

__all__ = [
    "LONGEST_NAME",
    "POSTGRES",
    "POSTGRES_LOOKUP",
    "POSTGRES_TAP",
    "SCHEMES",
    "URL_FORM",
    "Access",
    "PostgresLookupSettings",
    "PostgresSettings",
]

LONGEST_NAME = 63  # the server cuts a longer one, and two fields could become one column
SCHEMES = ("postgresql://", "postgres://")
URL_FORM = "postgresql://user@host:5432/database"

_DRIVER = Extra("postgres", "psycopg")
_FIXED = AuthorText("it is read at start; route to one step for each server")
_PASSWORD = re.compile(r"^\w+://[^/:@]*:[^/@{}]+@|[?&](ssl)?password=[^&$]")
_NOWHERE = "postgresql://pipo@example.invalid/app"


@attrs.frozen(kw_only=True, slots=False)
class Access:
    url: Annotated[str, f"The database, as `{URL_FORM}`.", _FIXED]
    password: Annotated[str | None, "The password, unless `url` has it.", _FIXED, SECRET] = None


@attrs.frozen(kw_only=True, slots=False)
class PostgresSettings(TableSettings, Access):
    """Write each packet as one row of a PostgreSQL table."""

    schema: Annotated[SqlName | None, "The table's schema. Default: the search path."] = None

    @property
    def full_name(self) -> str:
        return ".".join(quoted(name) for name in (self.schema, self.table) if name)


@attrs.frozen(kw_only=True, slots=False)
class PostgresLookupSettings(LookupSettings, Access):
    """Look rows up in a PostgreSQL database."""


def _prepare(settings: dict[str, Value], data: Value, unit_id: str) -> Write:
    target = _target(as_text(settings.get("url")), settings.get("schema"), settings["table"])
    return prepare_row(settings, data, unit_id, target, LONGEST_NAME)


@functools.lru_cache(maxsize=16)
def _target(url: str, schema: str | None, table: str) -> str:
    """The journal keeps it, so it has no credential."""
    place = re.sub(r"(?s)^\w+://([^/]*@)?|\?.*", "", url)
    return f"{place}/{schema}.{table}" if schema else f"{place}/{table}"


def _url_problems(settings: Access) -> Iterator[Problem]:
    if not settings.url.startswith((*SCHEMES, "${")):
        message = "url is not a PostgreSQL address"
        yield Problem(code="P002", message=message, hint=f"write {URL_FORM}", path=("url",))
    elif _PASSWORD.search(settings.url):
        message = "url has a password that is written into the file"
        hint = 'declare it under the top-level `secrets` and write password: "${secrets.<name>}"'
        yield Problem(code="P050", message=message, hint=hint, path=("url",))


def _problems(settings: PostgresSettings) -> Iterator[Problem]:
    yield from _url_problems(settings)
    yield from table_problems(settings)
    named = [(("table",), settings.table), (("schema",), settings.schema or "")]
    named += [(("key",), key) for key in settings.keys]
    keyed = [(("columns", name), name) for name in settings.columns or ()]
    keyed += [(("types", name), name) for name in settings.types]
    for path, name in (*named, *keyed):
        if len(name) > LONGEST_NAME:
            message = f"PostgreSQL cuts a name at {LONGEST_NAME} characters"
            yield Problem(code="P002", message=message, hint="choose a shorter one", path=path)


def _grants(settings: Access) -> list[Grant]:
    return [Grant("server", settings.url)]


POSTGRES = OutputManifest(
    settings=PostgresSettings,
    starter={"url": _NOWHERE, "table": "packets", "create": True},
    problems=_problems,
    grants=_grants,
    prepare=_prepare,
    overwrites=is_upsert,
    implementation="pipo_connectors.postgres.output:PostgresOutput",
    extra=_DRIVER,
    batches=True,
    checks=checks_in("pipo_connectors.postgres.checks", _DRIVER),
)

POSTGRES_TAP = TapManifest(
    settings=PostgresSettings,
    starter=POSTGRES.starter,
    problems=_problems,
    grants=_grants,
    prepare=for_a_tap(_prepare),
    implementation="pipo_connectors.postgres.steps:tap",
    extra=_DRIVER,
)

POSTGRES_LOOKUP = TransformManifest(
    settings=PostgresLookupSettings,
    starter={
        "url": _NOWHERE,
        "query": "select * from people where id = ?",
        "params": ["${data.id}"],
    },
    problems=_url_problems,
    grants=_grants,
    implementation="pipo_connectors.postgres.steps:lookup",
    extra=_DRIVER,
)
