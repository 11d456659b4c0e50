"""What a watch hands over at one time, and the packet that stands for a whole file."""

import attrs

from pipo_connectors.capabilities.intake import Record
from pipo_connectors.capabilities.open_file import OpenFile
from pipo_connectors.formats import FormatError
from pipo_connectors.formats.text import decode_text
from pipo_connectors.watch.manifest import WatchSettings
from pipo_connectors.watch.snapshot import Change, modified_ms_in, size_in
from pipo_lang.errors import PipoError
from pipo_lang.values import Value, iso_time, size_in_bytes

__all__ = ["Parcel", "parcel_of_file"]


@attrs.define(kw_only=True)
class Parcel:
    records: list[Record] = attrs.Factory(list)
    marks: dict[str, Value] = attrs.Factory(dict)  # all that holds once the records are journaled
    faults: list[PipoError] = attrs.Factory(list)
    size: int = 0  # roughly, in bytes
    _unattached: dict[str, Value] = attrs.field(factory=dict, init=False)

    def add(self, other: "Parcel") -> None:
        """Any record's commit may be the last, so it carries the marks that came before it."""
        if other.records:
            first = other.records[0]
            first.marks, self._unattached = {**self._unattached, **(first.marks or {})}, {}
            last = other.records[-1]
            last.marks = {**(last.marks or {}), **other.marks}
        else:
            self._unattached |= other.marks
        self.records += other.records
        self.marks |= other.marks
        self.faults += other.faults
        self.size += other.size


def parcel_of_file(
    change: Change, path: str, file: OpenFile | None, settings: WatchSettings
) -> Parcel:
    stamp = change.after or change.before
    assert stamp
    size, modified = size_in(stamp), modified_ms_in(stamp)
    data: dict[str, Value] = {
        "event": change.event,
        "path": path,
        "name": change.name,
        "size": size,
    }
    record = Record(data, f"{path}#{change.event}@{modified}")
    parcel = Parcel(records=[record], marks={change.name: change.after})
    if change.after:
        data["mtime"] = iso_time(modified)
    if file and size > size_in_bytes(settings.max_size or "1MiB"):
        data |= {"content": None, "truncated": True}
    elif file:
        raw, parcel.size = b"".join(file.chunks(0, size)), size
        try:
            data["content"] = decode_text(raw, encoding=settings.encoding)
        except FormatError as error:
            data["content"] = raw.decode("utf-8-sig", "replace")
            message = f"{path}: {error.message}; bytes that are not UTF-8 are sent as U+FFFD"
            parcel.faults.append(FormatError(message, hint=error.hint))
    return parcel
