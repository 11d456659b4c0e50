"""A tap that writes as the output does. The calls that wait meanwhile share one transaction."""

import threading
from collections.abc import Callable

import attrs

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.failures import StepError
from pipo_connectors.outputs import Output, Write, Written
from pipo_lang.values import Value

__all__ = ["TableTap"]


@attrs.define(eq=False)
class _Call:
    write: Write
    is_done: bool = False
    error: StepError | None = None


class TableTap:
    def __init__(
        self, prepare: Callable[[dict[str, Value], Value, str], Write], output: Output, clock: Clock
    ) -> None:
        self._prepare = prepare
        self._output = output
        self._clock = clock
        self._turn = clock.lock()
        self._in_use = threading.Lock()  # a thread that was abandoned has no turn
        self._waiting: list[_Call] = []

    async def call(self, settings: dict[str, Value], data: Value, key: str, meta: Value) -> Value:
        write = self._prepare(settings, data, key)
        if write.claim is None and settings.get("mode") != "ignore":
            # A tap runs again after a crash, and a row under its own key can only be its own.
            write.earlier = Written({"changes": 1})
        self._waiting.append(call := _Call(write))
        try:
            async with self._turn:
                if not call.is_done:
                    await self._clock.in_thread(self._write, self._group_of(call))
        finally:
            self._waiting.remove(call)
        if call.error:
            raise call.error
        return None

    def close(self) -> None:
        if self._in_use.acquire(blocking=False):
            self._output.close()
            self._in_use.release()

    def _group_of(self, first: _Call) -> list[_Call]:
        by_key = {first.write.key: first}
        for call in self._waiting:
            if not call.is_done and call.write.target == first.write.target:
                by_key.setdefault(call.write.key, call)
        return list(by_key.values())

    def _write(self, calls: list[_Call]) -> None:
        failure = None
        try:
            with self._in_use:
                self._output.write([call.write for call in calls], lambda intent: None)
        except StepError as error:
            failure = error
        if failure and failure.blames_a_packet and len(calls) > 1:
            self._write(calls[: len(calls) // 2])
            self._write(calls[len(calls) // 2 :])
            return
        for call in calls:
            call.is_done, call.error = True, failure
