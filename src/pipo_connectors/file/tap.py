"""The `file` tap: the output's writes, with the calls that wait meanwhile sharing one sync.

A tap runs again after a crash, so a record may be there twice. It is never there in part.
"""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

import attrs

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.folder import Folder
from pipo_connectors.capabilities.memory import Memory
from pipo_connectors.failures import StepError
from pipo_connectors.file.manifest import FILE, FileSettings
from pipo_connectors.file.output import FileOutput
from pipo_connectors.outputs import Announce, Write
from pipo_lang.values import Value

__all__ = ["FileTap"]

# Makes a coroutine function callable from a thread.
FromThread = Callable[[Callable[[Value], Awaitable[None]]], Announce]


@attrs.define(eq=False)
class _Call:
    write: Write
    is_done: bool = False
    error: StepError | None = None


class FileTap:
    def __init__(
        self,
        settings: FileSettings,
        *,
        folder: Folder,
        memory: Memory,
        clock: Clock,
        from_thread: FromThread,
    ) -> None:
        self._settings = settings
        self._output = FileOutput(settings, (), folder=folder)
        self._memory = memory
        self._clock = clock
        self._from_thread = from_thread
        self._turn = clock.lock()
        self._waiting: list[_Call] = []
        self._is_mended = False

    async def call(self, settings: dict[str, Value], data: Value, key: str, meta: Value) -> Value:
        self._waiting.append(call := _Call(FILE.prepare(settings, data, key)))
        try:
            async with self._turn:
                if not call.is_done:
                    await self._mend()
                    await self._write(self._group_of(call))
        finally:
            self._waiting.remove(call)
        if call.error:
            raise call.error
        return None

    def _group_of(self, first: _Call) -> list[_Call]:
        if self._settings.mode == "write":
            return [first]
        target = first.write.target
        return [each for each in self._waiting if each.write.target == target and not each.is_done]

    async def _write(self, calls: Sequence[_Call]) -> None:
        writes, error = [call.write for call in calls], None
        try:
            await self._clock.in_thread(self._output.write, writes, self._from_thread(self._note))
        except StepError as failure:
            if failure.blames_a_packet and len(calls) > 1:
                for call in calls:
                    await self._write([call])
                return
            error = failure
        for call in calls:
            call.is_done, call.error = True, error

    async def _note(self, intent: Value) -> None:
        if self._settings.format != "json":  # an array is replaced in one step
            await self._memory.save({"append": intent})

    async def _mend(self) -> None:
        if not self._is_mended:
            if intent := (await self._memory.load("file")).get("append"):
                with suppress(StepError):  # the path may be one that this version has given up
                    await self._clock.in_thread(self._output.cut_torn_end, intent)
            self._is_mended = True
