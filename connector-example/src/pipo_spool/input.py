"""The `spool` input. A file must appear whole, as one does that is renamed into the folder."""

import glob

from pipo_sdk import PipoError, Value, duration_ms, read_json
from pipo_sdk.capabilities import Clock, Folder, Intake, Memory, Record, Trail
from pipo_spool import InputSettings

__all__ = ["SpoolInput"]

_MOST_BYTES = 1 << 20


class SpoolInput:
    def __init__(
        self,
        settings: InputSettings,
        block: object,
        *,
        folder: Folder,
        intake: Intake,
        memory: Memory,
        clock: Clock,
        trail: Trail,
    ) -> None:
        self._settings = settings
        self._folder = folder
        self._intake = intake
        self._memory = memory
        self._clock = clock
        self._trail = trail

    async def run(self) -> None:
        taken = set(await self._memory.load(self._settings.path))
        while True:
            names = await self._clock.in_thread(self._names)
            for name in sorted(names - taken):
                await self._take(name)
            if gone := taken - names:
                await self._memory.save(dict.fromkeys(gone))
            taken = names
            await self._clock.sleep(duration_ms(self._settings.every))

    async def _take(self, name: str) -> None:
        records = []
        try:
            records.append(Record(await self._clock.in_thread(self._read, name), source=name))
        except PipoError as error:
            if error.code == "io":
                raise  # the runner logs it, and calls `run` again
            self._trail.skipped(PipoError(error.code, f"{name}: {error}", hint=error.hint))
        # The mark shares the packet's commit. Saved apart, a crash would repeat or lose the file.
        await self._intake.feed(records, marks={name: True})

    def _names(self) -> set[str]:
        return set(glob.glob("*.json", root_dir=self._folder.absolute(self._settings.path)))

    def _read(self, name: str) -> Value:
        with self._folder.reading(f"{self._settings.path}/{name}") as file:
            content = file.read(_MOST_BYTES + 1) if file else b""
        if len(content) > _MOST_BYTES:
            raise PipoError("too_large", "it is larger than 1 MiB", hint="split it up")
        return read_json(content)
