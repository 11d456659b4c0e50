"""The bytes of an object: what the `file` output would write to a new file."""

from collections.abc import Sequence

import attrs

from pipo_connectors.file.layout import Layout, cells_of, encode, layout_of_new_file, lead_of
from pipo_connectors.file.manifest import FileSettings
from pipo_connectors.outputs import Write
from pipo_connectors.s3.manifest import S3Settings

__all__ = ["Contents"]

_KINDS = {
    "json": (".json", "application/json"),
    "jsonl": (".jsonl", "application/x-ndjson"),
    "csv": (".csv", "text/csv; charset=utf-8"),
    "text": (".txt", "text/plain; charset=utf-8"),
}


class Contents:
    def __init__(self, settings: S3Settings, fields: Sequence[str], *, is_batched: bool) -> None:
        format = settings.format or ("jsonl" if is_batched else "json")
        self.extension, self.type = _KINDS[format]
        self._fields = fields
        self._is_array = is_batched and format == "json"
        alone = FileSettings(path="", format=format, mode="write", formulas=settings.formulas)
        self._as_file = attrs.evolve(alone, mode="append") if is_batched else alone

    def of(self, writes: Sequence[Write]) -> bytes:
        settings, layout = self._as_file, Layout(lead="[\n" if self._is_array else "")
        if settings.format == "csv":  # nothing is appended later, so every field gets a column
            names = [*self._fields, *(name for write in writes for name in cells_of(write))]
            layout = layout_of_new_file(settings, list(dict.fromkeys(names)))
        records = enumerate(encode(writes, layout, settings))
        pieces = [lead_of(place, layout, settings) + record for place, record in records]
        return b"".join([*pieces, b"\n]\n" if self._is_array else b""])
