"""The `spool` output. A write that is repeated replaces its own file, so it leaves one."""

from collections.abc import Sequence

from pipo_sdk import Announce, Write, Written, write_json
from pipo_sdk.capabilities import Folder
from pipo_spool import OutputSettings

__all__ = ["SpoolOutput"]


class SpoolOutput:
    def __init__(self, settings: OutputSettings, fields: Sequence[str], *, folder: Folder) -> None:
        self._folder = folder

    def write(self, writes: Sequence[Write], announce: Announce) -> list[Written]:
        paths = [f"{write.target}/{write.key}.json" for write in writes]
        for path, write in zip(paths, writes, strict=True):
            self._folder.replace(path, write_json(write.record).encode())  # synced when it returns
        return [Written({"path": path}) for path in paths]

    def close(self) -> None:
        pass
