"""For a tap that writes as an output does: the calls that wait meanwhile share the next write."""

from collections.abc import Awaitable, Callable, Sequence

import attrs

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.failures import StepError
from pipo_connectors.outputs import Write

__all__ = ["Gathering"]


@attrs.define(eq=False)
class _Call:
    write: Write
    is_done: bool = False
    error: StepError | None = None


class Gathering:
    def __init__(
        self,
        write_all: Callable[[Sequence[Write]], Awaitable[object]],
        clock: Clock,
        *,
        one_by_one: bool = False,
    ) -> None:
        """`write_all` is given one group at a time, in order and with one target."""
        self._write_all = write_all
        self._one_by_one = one_by_one
        self._turn = clock.lock()
        self._waiting: list[_Call] = []

    async def write(self, write: Write) -> None:
        """Raises `StepError`, but never for another call's packet."""
        self._waiting.append(call := _Call(write))
        try:
            async with self._turn:
                if not call.is_done:
                    await self._write(self._group_of(call))
        finally:
            self._waiting.remove(call)
        if call.error:
            raise call.error

    def _group_of(self, first: _Call) -> list[_Call]:
        if self._one_by_one:
            return [first]
        target = first.write.target
        return [each for each in self._waiting if each.write.target == target and not each.is_done]

    async def _write(self, calls: Sequence[_Call]) -> None:
        error = None
        try:
            await self._write_all([call.write for call in calls])
        except StepError as failure:
            if failure.blames_a_packet and len(calls) > 1:
                for call in calls:
                    await self._write([call])
                return
            error = failure
        for call in calls:
            call.is_done, call.error = True, error
