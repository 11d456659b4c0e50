"""Read the fixtures and schemas that lie beside a pipeline."""

import os
from contextlib import suppress
from pathlib import Path

from pipo_engine.builder.bounds import Bounds
from pipo_lang.checking.schema_files import read_schema_file
from pipo_lang.errors import PipoError
from pipo_lang.schemas import compile_schema
from pipo_lang.values import JsonError, Value, read_json, write_json, write_json_indented
from pipo_runner.compiler.disks import Confined
from pipo_runner.dry_run.fixtures import Fixture, read_fixtures, shared_stubs

__all__ = ["fixtures_beside", "saved_fixtures", "schema_in", "schema_text"]

_MOST_BYTES = 2 << 20


def saved_fixtures(bounds: Bounds, file: str) -> tuple[list[Fixture], dict[str, Value]]:
    """With the stubs that they share. Raises `PipoError` if one is bad."""
    folder = Path(os.path.dirname(file), "fixtures")
    if bounds.is_state(os.path.realpath(folder)):
        return [], {}
    disk = Confined(str(folder.parent), home=bounds.home)
    stubs = shared_stubs(folder, disk) if disk.is_file(str(folder / "stubs.json")) else {}
    try:
        return read_fixtures(folder, disk), stubs
    except PipoError as error:
        if error.code != "not_found":
            raise
    return [], stubs


def fixtures_beside(bounds: Bounds, *, file: str) -> Value:
    try:
        fixtures, stubs = saved_fixtures(bounds, file)
        found = {"fixtures": [_shown(each, stubs) for each in fixtures], "stubs": stubs}
        if len(write_json(found)) <= _MOST_BYTES:
            return found
        fault = "the fixtures are larger than 2 MiB together; run them with `pipo test`"
    except PipoError as error:
        fault = f"{error.message}; {error.hint}"
    return {"fixtures": [], "stubs": {}, "fixtures_error": fault}


def schema_in(bounds: Bounds, *, content: bytes) -> Value:
    flaw, schema = read_schema_file("", lambda name: content).flaw, None
    with suppress(JsonError):
        schema = read_json(content)
    return {"schema": schema, "problem": flaw and f"{flaw.message}; {flaw.hint}"}


def schema_text(bounds: Bounds, *, schema: Value, old: bytes | None) -> Value:
    """No text if the `old` one means the same, so that its layout stays."""
    try:
        compile_schema(schema)
    except PipoError as error:
        raise PipoError("bad_request", error.message, hint=error.hint) from None
    with suppress(JsonError):
        if old and write_json(read_json(old)) == write_json(schema):
            return {"text": None}
    return {"text": f"{write_json_indented(schema)}\n"}


def _shown(fixture: Fixture, shared: dict[str, Value]) -> Value:
    own = {
        step: stub
        for step, stub in fixture.stubs.items()
        if step not in shared or shared[step] != stub
    }
    meta = {key: each for key, each in fixture.meta.items() if (key, each) != ("source", "test")}
    optional = {key: part for key, part in (("meta", meta), ("stubs", own)) if part}
    return {"name": fixture.name, "data": fixture.data, **optional}
