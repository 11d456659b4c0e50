"""The parts of a running engine that its handlers and routes share."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeVar

import attrs
import trio

from pipo_engine.extension import Extension
from pipo_engine.presence import Presence
from pipo_engine.supervision.supervisor import Supervisor
from pipo_engine.wakefulness import Wakefulness
from pipo_lang.values import Value
from pipo_runner.config import Config
from pipo_runner.home import Home
from pipo_runner.live.terminal import Log
from pipo_runner.live.threads import Threads
from pipo_runner.operations.handling import Handler, Progress, no_progress, perform
from pipo_runner.operations.table import Operation
from pipo_runner.secrets.masking import Masker

__all__ = ["Ending", "Engine"]

Ending = Literal["asked", "signal", "idle", "ttl", "restart"]
Part = TypeVar("Part")


@attrs.define(kw_only=True, eq=False)
class Engine:
    home: Home
    config: Config  # as at the start or as since set, with the flags of `pipod` laid over it
    environ: Mapping[str, str]
    presence: Presence
    version: str | None
    workspace: str
    workspace_from: Literal["settings", "flag", "config", "default"]
    ttl_expires_at: int | None
    supervisor: Supervisor
    nursery: trio.Nursery  # cancelled once the pipelines have stopped
    threads: Threads
    log: Log
    masker: Masker  # of the engine's own secrets; the log uses it
    extension: Extension
    operations: Mapping[str, Operation]  # its own and the extension's
    wakefulness: Wakefulness = attrs.Factory(Wakefulness)
    handlers: dict[str, Handler] = attrs.Factory(dict)
    ready: trio.Event = attrs.Factory(trio.Event)  # it has looked for runners
    ending: Ending | None = None
    must_end: trio.Event = attrs.Factory(trio.Event)
    _parts: dict[Callable[["Engine"], Any], Any] = attrs.Factory(dict)

    def part(self, make: Callable[["Engine"], Part]) -> Part:
        """This engine's one instance of that class, made on first use."""
        if make not in self._parts:
            self._parts[make] = make(self)
        part: Part = self._parts[make]
        return part

    async def perform(self, op: str, args: Value = None, progress: Progress = no_progress) -> Value:
        """Raises `PipoError`. A change is seen through even if its caller is cancelled."""
        return await perform(self.handlers, op, args, progress, self.operations)

    def end(self, why: Ending) -> None:
        """The first reason counts, except that any stop calls off a restart."""
        if self.ending in (None, "restart"):
            self.ending = why
        self.must_end.set()
