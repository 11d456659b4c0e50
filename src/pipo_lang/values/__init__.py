"""The values that flow through a pipeline, and the one JSON reader and writer.

A value is a plain `dict`, `list`, `str`, `int`, `float`, `bool` or `None`. Whole numbers
up to 2^53 are `int`, and larger integers keep their digits.
"""

from pipo_lang.values.amounts import rate_of, size_in_bytes
from pipo_lang.values.cleaning import clean
from pipo_lang.values.kinds import UNDEFINED, JsonError, Value, is_truthy, type_name
from pipo_lang.values.reading import read_json, read_stored_json
from pipo_lang.values.times import duration_ms, duration_text, iso_time
from pipo_lang.values.writing import as_text, write_json, write_json_indented, write_stored_json

__all__ = [
    "UNDEFINED",
    "JsonError",
    "Value",
    "as_text",
    "clean",
    "duration_ms",
    "duration_text",
    "is_truthy",
    "iso_time",
    "rate_of",
    "read_json",
    "read_stored_json",
    "size_in_bytes",
    "type_name",
    "write_json",
    "write_json_indented",
    "write_stored_json",
]
