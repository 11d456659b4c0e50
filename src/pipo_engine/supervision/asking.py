"""Ask one pipeline something, without letting its silence hold up any other."""

from functools import partial

import trio

from pipo_engine.supervision.surroundings import Surroundings
from pipo_lang.values import Value
from pipo_runner.control.client import Answer, ask
from pipo_runner.operations.handling import Progress

__all__ = ["Asking"]

_MOST_AT_ONCE = 16


class Asking:
    def __init__(self, pipeline: str, surroundings: Surroundings) -> None:
        self._ask = partial(ask, surroundings.home, pipeline, environ=surroundings.environ)
        self._threads = surroundings.threads
        self._room = trio.Semaphore(_MOST_AT_ONCE)

    async def __call__(
        self,
        op: str,
        args: Value = None,
        *,
        progress: Progress | None = None,
        patience_s: float | None = None,
    ) -> Answer:
        """Its runner, or for a read its journal if no runner answers. Raises `PipoError`."""
        job = partial(self._ask, op, args, progress=progress, patience_s=patience_s)
        async with self._room:
            return await self._threads.run(job, abandon=True)
