"""One step's `Memory`, in the journal."""

import hashlib
from contextlib import suppress

import trio

from pipo_connectors.capabilities.memory import Marks
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.journal.statements import Statement, set_marks
from pipo_runner.journal.store import JournalUnavailable
from pipo_runner.live.granting.context import Granting

__all__ = ["StepMemory"]

_RETRY_S = 0.25


class StepMemory:
    def __init__(self, granting: Granting) -> None:
        self._services = granting.services
        self._step = granting.step
        self._scope: str | None = None

    async def load(self, target: str) -> dict[str, Value]:
        services = self._services
        # Hashed, since a URL may hold a secret.
        self._scope = (
            f"{self._step} {hashlib.sha256(target.encode(errors='replace')).hexdigest()[:16]}"
        )
        await self._commit([])  # the marks of a cancelled feed may still be on their way
        kept, lost = await services.setting.threads.run(self._read, self._scope)
        if lost:
            services.log.warn(
                f"{self._step} forgets {lost} of the places it had reached, which held a secret "
                "that has since changed (hint: some items may come again; `dedupe` drops them)"
            )
        return kept

    async def save(self, marks: Marks) -> None:
        await self._commit(self.statements(marks))

    def statements(self, marks: Marks) -> list[Statement]:
        if not marks:
            return []
        assert self._scope, "load comes first"
        stored = self._services.rows.stored
        pairs = [(stored(key), None if v is None else stored(v)) for key, v in marks.items()]
        return set_marks(self._scope, pairs)

    def _read(self, scope: str) -> tuple[dict[str, Value], int]:
        """Those that can be restored, and how many cannot."""
        restored, kept, marks = (
            self._services.rows.restored,
            {},
            self._services.journal.marks(scope),
        )
        for key, value in marks:
            with suppress(PipoError):
                kept[restored(key)] = restored(value)
        return kept, len(marks) - len(kept)

    async def _commit(self, statements: list[Statement]) -> None:
        while True:
            with suppress(JournalUnavailable):
                return await self._services.commits.request(statements=statements).committed()
            await trio.sleep(_RETRY_S)
