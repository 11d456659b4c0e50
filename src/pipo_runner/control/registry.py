"""The file by which a runner is found. One that outlives its process marks a crash."""

import os
from contextlib import suppress
from typing import Self

import attrs

from pipo_connectors.capabilities.folder import Folder
from pipo_lang.values import JsonError, read_json, write_json_indented
from pipo_runner.control import processes
from pipo_runner.home import Home

__all__ = ["Entry", "read_entries", "remove_entry", "write_entry"]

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
        )

    @property
    def is_alive(self) -> bool:
        return processes.is_alive(self.pid, self.proc_start)


def write_entry(home: Home, entry: Entry) -> None:
    """Atomic and durable. Raises `StepError` if the disk refuses."""
    fields = attrs.asdict(
        entry, filter=lambda field, value: value is not None or field.name not in _LEFT_OUT_IF_UNSET
    )
    if entry.telegram_bots:
        fields["telegram_bot"] = entry.telegram_bots[0]  # for readers that know of only one
    home.make_run_folder()
    path = home.entry_of(entry.pipeline)
    folder = Folder(base=home.run, files=frozenset({path}), roots=(), protected=(), writable=True)
    folder.replace(path, f"{write_json_indented(fields)}\n".encode())


def remove_entry(home: Home, pipeline: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(home.entry_of(pipeline))


def read_entries(home: Home) -> list[Entry]:
    """In order of name, without any that is damaged or has just gone."""
    known, entries = attrs.fields_dict(Entry), []
    for pipeline in home.pipeline_names():
        with suppress(OSError, JsonError, TypeError), open(home.entry_of(pipeline), "rb") as file:
            fields = read_json(file.read())
            entries.append(Entry(**{key: fields[key] for key in known if key in fields}))
    return entries
