"""Append to or replace a file, so that a crash leaves whole records and each of them once.

A piece is a record with whatever leads up to it, such as a header. A receipt is the offset and
length of the record alone.
"""

import zlib
from collections.abc import Callable, Mapping, Sequence

import attrs

from pipo_connectors.capabilities.folder import Folder
from pipo_connectors.file.layout import (
    Layout,
    cells_of,
    encode,
    layout_after,
    layout_in_array,
    layout_of_new_file,
    lead_of,
)
from pipo_connectors.file.manifest import FileSettings
from pipo_connectors.outputs import Announce, Write, Written
from pipo_lang.values import Value

__all__ = ["FileOutput"]

Read = Callable[[int, int], bytes]  # (offset, length)
Kept = Mapping[int, Value]  # the receipts of records that are there already, by place in the group


class FileOutput:
    def __init__(self, settings: FileSettings, fields: Sequence[str], *, folder: Folder) -> None:
        self._fields = fields
        self._settings = settings
        self._folder = folder

    def write(self, writes: Sequence[Write], announce: Announce) -> list[Written]:
        path, settings = writes[0].target, self._settings
        columns = self._fields or list(cells_of(writes[0]))
        if settings.mode == "write":
            assert len(writes) == 1, "writes to one path claim it"
            layout = layout_of_new_file(settings, columns)
            pieces = self._pieces(writes, layout)
            with self._folder.rewriting(path):
                self._folder.replace(path, pieces[0])
            return self._written(path, layout, pieces, {})

        if settings.format == "json":
            with self._folder.rewriting(path), self._folder.reading(path) as existing:
                content = existing.read() if existing else b""
                layout = layout_in_array(content, path)
                kept = self._kept(writes, layout, lambda at, length: content[at : at + length])
                if pieces := self._announced(writes, layout, kept, announce):
                    whole = b"".join([content[: layout.offset], *pieces, b"\n]\n"])
                    self._folder.replace(path, whole)
            return self._written(path, layout, pieces, kept)

        with self._folder.appending(path) as file:
            layout = layout_after(file, path, settings, columns)
            kept = self._kept(writes, layout, file.read)
            if pieces := self._announced(writes, layout, kept, announce):
                # A program that takes no lock may have appended meanwhile.
                layout = attrs.evolve(layout, offset=file.append(b"".join(pieces)))
            return self._written(path, layout, pieces, kept)

    def recover(self, writes: Sequence[Write | None], intent: Value) -> list[Written]:
        path, layout, marks = intent["path"], Layout(**intent["layout"]), intent["marks"]
        kept = dict(intent["kept"])
        with self._folder.reading(path) as existing:
            if existing is None:
                return []
        with self._folder.appending(path) as file:
            landed, end = _landed(file.read, layout.offset, marks)
            written = self._written(path, layout, landed, kept)
            rest = writes[len(written) :]
            if rest and rest[0] and end < file.size() <= layout.offset + sum(m[0] for m in marks):
                (record,) = encode([rest[0]], layout, self._settings)
                torn = lead_of(len(landed), layout, self._settings) + record
                # Cut only what is surely ours. After a power cut, unwritten blocks are zeros.
                if torn.startswith(file.read(end, file.size() - end).rstrip(b"\0")):
                    file.cut(end)
            file.sync()
        return written

    def cut_torn_end(self, intent: Value) -> None:
        """After a crash, without the packets at hand: drop an announced record that has no end."""
        offset, marks = intent["layout"]["offset"], intent["marks"]
        with self._folder.reading(intent["path"]) as existing:
            if existing is None:
                return
        with self._folder.appending(intent["path"]) as file:
            _, end = _landed(file.read, offset, marks)
            size = file.size()
            # A line that has its end may be another program's.
            if end < size <= offset + sum(m[0] for m in marks) and file.read(size - 1, 1) != b"\n":
                file.cut(end)
                file.sync()

    def close(self) -> None:
        pass

    def _kept(self, writes: Sequence[Write], layout: Layout, read: Read) -> Kept:
        """Find the replayed writes whose very record is still where they had put it."""
        return {
            place: write.earlier.receipt
            for place, write in enumerate(writes)
            if write.earlier
            and not write.is_rerun
            and write.earlier.result["path"] == self._folder.absolute(write.target)
            and [read(*write.earlier.receipt)] == encode([write], layout, self._settings)
        }

    def _pieces(self, writes: Sequence[Write], layout: Layout) -> list[bytes]:
        records = enumerate(encode(writes, layout, self._settings))
        return [lead_of(place, layout, self._settings) + record for place, record in records]

    def _announced(
        self, writes: Sequence[Write], layout: Layout, kept: Kept, announce: Announce
    ) -> list[bytes]:
        due = [write for place, write in enumerate(writes) if place not in kept]
        if pieces := self._pieces(due, layout):
            announce(
                {
                    "path": writes[0].target,
                    "layout": attrs.asdict(layout),
                    "marks": [_mark(piece) for piece in pieces],
                    "kept": [[place, receipt] for place, receipt in kept.items()],
                }
            )
        return pieces

    def _written(
        self, path: str, layout: Layout, pieces: Sequence[bytes], kept: Kept
    ) -> list[Written]:
        """For a group's leading writes, up to the first that is neither a piece nor kept."""
        absolute = self._folder.absolute(path)
        result = {"path": absolute, "written": True}
        written, offset = [], layout.offset
        for place, piece in enumerate(pieces):
            lead = len(lead_of(place, layout, self._settings))
            written.append(Written(result, receipt=[offset + lead, len(piece) - lead]))
            offset += len(piece)
        for place, receipt in kept.items():
            if place <= len(written):
                written.insert(place, Written({"path": absolute, "skipped": True}, receipt))
        return written


def _landed(read: Read, end: int, marks: Sequence[list[int]]) -> tuple[list[bytes], int]:
    """The announced pieces that are there whole, and where they end."""
    landed = []
    for mark in marks:
        if _mark(piece := read(end, mark[0])) != mark:
            break
        landed.append(piece)
        end += len(piece)
    return landed, end


def _mark(piece: bytes) -> list[int]:
    """Enough to recognise a record at its place, without keeping a copy."""
    return [len(piece), zlib.crc32(piece)]
