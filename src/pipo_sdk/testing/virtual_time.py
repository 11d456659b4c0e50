"""What a whole runner needs to run on trio's virtual clock."""

import queue
import threading
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar, TypeVarTuple, cast

import outcome
import trio
from trio.testing import MockClock

from pipo_runner.live.threads import Threads

__all__ = ["EPOCH_MS", "LockstepThreads", "on_virtual_clock"]

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

EPOCH_MS = 1_800_000_000_000


class LockstepThreads(Threads):
    """The loop stands still while a job runs, so the clock cannot jump past it."""

    def __init__(self) -> None:
        super().__init__()
        self._job = threading.local()

    async def run(
        self, job: Callable[[*Arguments], Result], *arguments: *Arguments, abandon: bool = False
    ) -> Result:
        await trio.lowlevel.checkpoint()
        to_loop, to_job = queue.SimpleQueue[Any](), queue.SimpleQueue[Any]()

        def work() -> Any:
            self._job.queues = to_loop, to_job
            return job(*arguments)

        trio.lowlevel.start_thread_soon(work, to_loop.put)
        while not isinstance(message := to_loop.get(timeout=60), outcome.Outcome):
            to_job.put(await outcome.acapture(*message))
        await trio.lowlevel.cancel_shielded_checkpoint()
        return cast(Result, message.unwrap())

    def caller(
        self, task: Callable[[*Arguments], Awaitable[Result]]
    ) -> Callable[[*Arguments], Result]:
        def call(*arguments: *Arguments) -> Result:
            to_loop, to_job = self._job.queues
            to_loop.put((task, *arguments))
            return cast(Result, to_job.get(timeout=60).unwrap())

        return call


def on_virtual_clock() -> dict[str, Any]:
    """The runner's settings for it. Function hosts and real servers need the real clock."""
    clock = trio.lowlevel.current_clock()
    assert isinstance(clock, MockClock), "the test needs an autojump_clock argument"
    return {
        "now": lambda: EPOCH_MS + round(clock.current_time() * 1000),
        "threads": LockstepThreads(),
    }
