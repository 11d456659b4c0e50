"""The file by which a runner is found. One that outlives its process marks a crash."""

import os
from contextlib import suppress
from typing import Self, TypeVar

import attrs

from pipo_connectors.capabilities.folder import Folder
from pipo_lang.values import JsonError, Value, read_json, write_json_indented
from pipo_runner.control import processes
from pipo_runner.home import Home

__all__ = [
    "Entry",
    "read_entries",
    "read_entry",
    "read_run_file",
    "remove_entry",
    "write_entry",
    "write_run_file",
]

Shape = TypeVar("Shape", bound=attrs.AttrsInstance)

_LEFT_OUT_IF_UNSET = frozenset({"ttl", "engine_id", "telegram_bots"})


@attrs.frozen(kw_only=True)
class Entry:
    pipeline: str = attrs.field(validator=attrs.validators.instance_of(str))
    version: int
    pid: int = attrs.field(validator=attrs.validators.instance_of(int))
    file: str
    socket: str
    listen: int | None
    telegram_bots: list[str] | None = None
    detached: bool = False
    ttl: str | None = None
    state: str
    started_at: str  # ISO 8601
    proc_start: int | None = None
    boot_id: str | None = None
    engine_id: str | None = None

    @classmethod
    def of_this_process(
        cls,
        *,
        pipeline: str,
        version: int,
        file: str,
        socket: str,
        listen: int | None,
        state: str,
        started_at: str,
    ) -> Self:
        return cls(
            pipeline=pipeline,
            version=version,
            pid=os.getpid(),
            file=file,
            socket=socket,
            listen=listen,
            state=state,
            started_at=started_at,
            proc_start=processes.start_of(os.getpid()),
            boot_id=processes.boot_id(),
        )

    @property
    def is_alive(self) -> bool:
        return processes.is_alive(self.pid, self.proc_start, self.boot_id)


def write_entry(home: Home, entry: Entry) -> None:
    """Atomic and durable. Raises `StepError` if the disk refuses."""
    fields = attrs.asdict(
        entry, filter=lambda field, value: value is not None or field.name not in _LEFT_OUT_IF_UNSET
    )
    if entry.telegram_bots:
        fields["telegram_bot"] = entry.telegram_bots[0]  # for readers that know of only one
    write_run_file(home, entry.pipeline, fields)


def write_run_file(home: Home, name: str, fields: Value) -> None:
    home.make_run_folder()
    path = home.entry_of(name)
    folder = Folder(base=home.run, files=frozenset({path}), roots=(), protected=(), writable=True)
    folder.replace(path, f"{write_json_indented(fields)}\n".encode())


def remove_entry(home: Home, pipeline: str) -> None:
    with suppress(OSError):  # one that stays behind names a dead process, and fools nobody
        os.unlink(home.entry_of(pipeline))


def read_entries(home: Home) -> list[Entry]:
    """In order of name, without any that is damaged or has just gone."""
    return [entry for name in home.pipeline_names() if (entry := read_entry(home, name))]


def read_entry(home: Home, pipeline: str) -> Entry | None:
    return read_run_file(home, pipeline, Entry)


def read_run_file(home: Home, name: str, shape: type[Shape]) -> Shape | None:
    with suppress(OSError, JsonError, TypeError), open(home.entry_of(name), "rb") as file:
        fields = read_json(file.read())
        return shape(**{key: fields[key] for key in attrs.fields_dict(shape) if key in fields})
    return None
