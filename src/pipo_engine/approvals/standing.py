"""An agent's pipeline as it is on disk at one moment. Blocking; no trio.

The bytes are read once. Whatever is then hashed, shown or compiled is those same bytes.
"""

import hashlib
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress

import attrs

from pipo_engine.approvals.records import Record, State
from pipo_runner.compiler.disks import Confined, Snapshot
from pipo_runner.home import Home

__all__ = ["Standing", "digests_of", "hash_of", "standing_of"]

_MOST_FILE_BYTES = 1 << 20  # more than an agent can write; a larger file counts as missing


@attrs.frozen
class Standing:
    record: Record
    files: Mapping[str, bytes]  # without those that are missing
    hash: str

    @property
    def has_changed(self) -> bool:
        return self.hash != self.record.hash

    @property
    def effective(self) -> State:
        return "pending" if self.has_changed or not self.record.is_whole else self.record.state

    @property
    def has_source(self) -> bool:
        return os.path.basename(self.record.file) in self.files

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.record.folder, self.files)

    @property
    def snapshot_for_a_human(self) -> Snapshot | None:
        """None once the source is edited. Any other change, or new file, may come from a packet."""
        source = os.path.basename(self.record.file)
        is_edited = digests_of(self.files).get(source) != self.record.digests.get(source)
        return None if is_edited else self.snapshot


def standing_of(record: Record, home: Home) -> Standing:
    disk, files = Confined(record.folder, home=home), {}
    for name in record.files:
        with suppress(OSError):
            content = disk.read(os.path.join(record.folder, name), _MOST_FILE_BYTES + 1)
            if len(content) <= _MOST_FILE_BYTES:
                files[name] = content
    return Standing(record, files, hash_of(files, record.files))


def hash_of(files: Mapping[str, bytes], names: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for name in sorted(names):
        content = files.get(name)
        if content is None:
            digest.update(b"%s\1" % name.encode())
        elif b"\0" in content:  # it could otherwise pass for the end of one file and the next
            digest.update(b"%s\2%s" % (name.encode(), hashlib.sha256(content).digest()))
        else:
            digest.update(b"%s\0%s\0" % (name.encode(), content))
    return digest.hexdigest()


def digests_of(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
