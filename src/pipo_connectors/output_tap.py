"""A tap that gives its groups to a blocking output."""

import threading
from collections.abc import Sequence

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.outputs import Output, Write

__all__ = ["OutputTap"]


class OutputTap:
    def __init__(self, output: Output, clock: Clock) -> None:
        self._output = output
        self._clock = clock
        self._in_use = threading.Lock()
        self._is_closing = False

    async def write(self, writes: Sequence[Write]) -> None:
        await self._clock.in_thread(self._write, writes)

    def close(self) -> None:
        self._is_closing = True
        if self._in_use.acquire(blocking=False):
            self._output.close()
            self._in_use.release()

    def _write(self, writes: Sequence[Write]) -> None:
        try:
            with self._in_use:
                self._output.write(writes, lambda intent: None)
        finally:
            if self._is_closing:  # a stop abandoned this thread
                self.close()
