"""One input's share of the admission: it can offer packets in its own name, and no more."""

from collections.abc import Awaitable, Sequence

import attrs
import trio

from pipo_connectors.capabilities.intake import Receipt, Record, Unavailable
from pipo_connectors.capabilities.memory import Marks
from pipo_lang.values import Value
from pipo_runner.live.granting.context import Services
from pipo_runner.live.granting.memory import StepMemory
from pipo_runner.live.inputs.admission import Admission

__all__ = ["InputIntake"]

_PORTION = 256  # larger ones fall out of the processor's cache, and are a quarter slower
_AHEAD = 3072  # with more pending, packets are left in the journal and cost a second read
_CATCH_UP_S = 0.2
_RETRY_MS = 250


@attrs.frozen
class InputIntake:
    _admission: Admission
    _services: Services
    _input: str
    _memory: StepMemory

    @property
    def capacity(self) -> int:
        return self._admission.capacity

    def offer(self, records: Sequence[Record], *, follow: bool = False) -> Awaitable[list[Receipt]]:
        if len(records) > _PORTION:
            return self._offer_many(records, follow)
        return self._admission.offer(self._input, records, follow)

    async def feed(
        self, records: Sequence[Record], *, marks: Marks | None = None, waits: bool = True
    ) -> bool:
        done = 0
        while True:
            await self._let_delivery_catch_up()
            portion = records[done : done + min(self._admission.room, _PORTION)]
            is_last = done + len(portion) == len(records)
            if (portion or is_last) and await self._took(portion, marks if is_last else None):
                done += len(portion)
                if is_last:
                    return True
            elif waits:
                await self._services.commits.finished.wait(at_most_ms=_RETRY_MS)
                if self._services.commits.is_failing:
                    await trio.sleep(_RETRY_MS / 1000)
            else:
                return False

    async def settled(self, receipts: Sequence[Receipt], *, within: float) -> None:
        await self._admission.followers.settled(receipts, within)

    async def _offer_many(self, records: Sequence[Record], follow: bool) -> list[Receipt]:
        await self._let_delivery_catch_up()
        return await self._admission.offer(self._input, records, follow)

    async def _took(self, records: Sequence[Record], last: Marks | None) -> bool:
        marks: dict[str, Value] = {}
        for record in records:
            if record.marks:
                marks.update(record.marks)
        statements = self._memory.statements(marks | dict(last or {}))
        try:
            await self._admission.offer(self._input, records, statements=statements)
        except Unavailable:
            return False
        return True

    async def _let_delivery_catch_up(self) -> None:
        admission, services = self._admission, self._services
        with trio.move_on_after(_CATCH_UP_S):
            while admission.pending > min(_AHEAD, admission.capacity - 1):
                if services.steering.paused_reason:
                    return
                await services.commits.finished.wait()
