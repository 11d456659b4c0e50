"""Decide a packet's row and key. Pure, so a dry run shows the row that a live run writes."""

import functools
import re

from pipo_connectors.failures import StepError
from pipo_connectors.outputs import Prepare, Write, Written
from pipo_lang.values import Value, as_text, type_name, write_json

__all__ = ["DEFAULT_KEY", "SQL_NAME", "USE_COLUMNS", "for_a_tap", "prepare_row", "quoted"]

DEFAULT_KEY = "packet_id"
SQL_NAME = "[A-Za-z_][A-Za-z0-9_]*"
USE_COLUMNS = "choose the columns and their values with output.with.columns"

_MOST_NAME_CHARACTERS = 20_000


def prepare_row(
    settings: dict[str, Value],
    data: Value,
    unit_id: str,
    target: str,
    longest_name: int = _MOST_NAME_CHARACTERS,
) -> Write:
    keyed_by = settings.get("key", DEFAULT_KEY)
    if type(keyed_by) is list and len(keyed_by) == 1:
        keyed_by = keyed_by[0]
    is_compound = type(keyed_by) is list
    if "columns" in settings:
        row = settings["columns"]
    elif not isinstance(data, dict):
        raise StepError(
            "encode", f"a row needs an object, and the data is {type_name(data)}", hint=USE_COLUMNS
        )
    elif is_compound:
        row = {**data, DEFAULT_KEY: unit_id} if DEFAULT_KEY in keyed_by else data
    elif "key" in settings and keyed_by in data:
        row = data
    else:
        # Unless the author chose a key, a sender must not: it could replace another's row.
        row = {**data, keyed_by: unit_id}
    # The names become SQL text, which several caches keep.
    if len("".join(row)) > _MOST_NAME_CHARACTERS:
        raise StepError("encode", "the fields' names are too many or too long", hint=USE_COLUMNS)
    _require_column_names(tuple(row), longest_name)

    if "newer" in settings and row.get(settings["newer"]) is None:
        raise StepError(
            "constraint",
            f"this packet has no '{settings['newer']}', which tells whether it is newer",
            hint="reject such packets with a validate rule",
        )
    key = write_json([_key(row, c) for c in keyed_by]) if is_compound else _key(row, keyed_by)
    return Write(key, target, row, None if key == unit_id else key)


def for_a_tap(prepare: Prepare) -> Prepare:
    """A tap runs again after a crash, and a row under its own key can only be its own."""

    def prepare_again(settings: dict[str, Value], data: Value, key: str) -> Write:
        write = prepare(settings, data, key)
        if write.claim is None and settings.get("mode") != "ignore":
            write.earlier = Written({"changes": 1})
        return write

    return prepare_again


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _key(row: dict[str, Value], column: str) -> str:
    if (value := row.get(column)) is None:
        raise StepError(
            "constraint",
            f"the key column '{column}' has no value for this packet",
            hint="reject such packets with a validate rule, or key rows by ${meta.packet_id}",
        )
    return value if type(value) is str else as_text(value)


@functools.lru_cache(maxsize=64)
def _require_column_names(names: tuple[str, ...], longest: int) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if not re.fullmatch(SQL_NAME, name):
            raise StepError("encode", f"the field {name!r} cannot name a column", hint=USE_COLUMNS)
        if len(name) > longest:
            message = f"a column's name has at most {longest} characters, unlike {name[:100]!r}"
            raise StepError("encode", message, hint=USE_COLUMNS)
        # Both would be taken for one column, and a value dropped without a word.
        if (twin := seen.setdefault(name.lower(), name)) != name:
            raise StepError(
                "encode", f"'{twin}' and '{name}' name the same column", hint=USE_COLUMNS
            )
