"""Run blocking work in threads, and see that a busy event loop does not starve them."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar, TypeVarTuple

import trio
from outcome import Outcome

__all__ = ["Threads"]

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

_BUSY_S = 0.001
_BUSY_POLLS = 8
_YIELD_S = 0.0002


class Threads(trio.abc.Instrument):
    """Add it to the run as an instrument.

    A loop that never blocks lets go of the GIL at each poll, and takes it straight back.
    A waiting thread is too slow to get it, and starts its switch interval again each time.
    """

    def __init__(self, *, pause: Callable[[float], None] = time.sleep) -> None:
        self._pause = pause
        self._jobs = 0
        self._blocked_at = 0.0
        self._polls = 0

    async def run(
        self, job: Callable[[*Arguments], Result], *arguments: *Arguments, abandon: bool = False
    ) -> Result:
        """If cancelled, wait for the job all the same, or `abandon` it.

        `trio.to_thread.run_sync` lets every ready task run before it starts the job. By then
        the loop has nothing left to do, and the two take turns instead of working side by side.
        """
        await trio.lowlevel.checkpoint_if_cancelled()
        token, done = trio.lowlevel.current_trio_token(), trio.Event()
        outcomes: list[Outcome[Result]] = []

        def deliver(outcome: Outcome[Result]) -> None:
            outcomes.append(outcome)
            with suppress(trio.RunFinishedError):
                token.run_sync_soon(done.set)

        trio.lowlevel.start_thread_soon(lambda: job(*arguments), deliver)
        self._jobs += 1
        try:
            with trio.CancelScope(shield=not abandon):
                await done.wait()
        finally:
            self._jobs -= 1
        return outcomes[0].unwrap()

    def caller(
        self, task: Callable[[*Arguments], Awaitable[Result]]
    ) -> Callable[[*Arguments], Result]:
        """A function with which a job can have the loop run `task`, and wait for it."""
        token = trio.lowlevel.current_trio_token()
        return lambda *arguments: trio.from_thread.run(task, *arguments, trio_token=token)

    def before_io_wait(self, timeout: float) -> None:
        if timeout > 0 or not self._jobs:
            self._blocked_at, self._polls = time.perf_counter(), 0
            return
        self._polls += 1
        # A few long turns in a row are ordinary load, whose system calls let threads in.
        if self._polls > _BUSY_POLLS and time.perf_counter() - self._blocked_at > _BUSY_S:
            self._pause(_YIELD_S)
            self._blocked_at, self._polls = time.perf_counter(), 0
