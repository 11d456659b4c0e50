"""The `file` tap: the output's writes, noted in the tap's own memory.

A tap runs again after a crash, so a record may be there twice. It is never there in part.
"""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.folder import Folder
from pipo_connectors.capabilities.memory import Memory
from pipo_connectors.failures import StepError
from pipo_connectors.file.manifest import FileSettings
from pipo_connectors.file.output import FileOutput
from pipo_connectors.outputs import Announce, Write
from pipo_lang.values import Value

__all__ = ["FileTap"]

# Makes a coroutine function callable from a thread.
FromThread = Callable[[Callable[[Value], Awaitable[None]]], Announce]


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
        self._is_mended = False

    async def write(self, writes: Sequence[Write]) -> None:
        await self._mend()
        await self._clock.in_thread(self._output.write, writes, self._from_thread(self._note))

    async def _note(self, intent: Value) -> None:
        if self._settings.format != "json":  # an array is replaced in one step
            await self._memory.save({"append": intent})

    async def _mend(self) -> None:
        if not self._is_mended:
            if intent := (await self._memory.load("file")).get("append"):
                with suppress(StepError):  # the path may be one that this version has given up
                    await self._clock.in_thread(self._output.cut_torn_end, intent)
            self._is_mended = True
