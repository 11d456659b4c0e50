"""Time, waiting and threads, without the rest of what the event loop can reach. All in ms."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar, TypeVarTuple

import trio

from pipo_lang.errors import lone_error

__all__ = ["Clock", "Signal"]

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

_LOOK_MS = 1_000


class Signal:
    """Stays set until someone has waited for it."""

    def __init__(self) -> None:
        self._event = trio.Event()

    def set(self) -> None:
        self._event.set()

    async def wait(self, *, at_most: float = float("inf")) -> bool:
        with trio.move_on_after(max(at_most, 0) / 1000):
            await self._event.wait()
        if is_set := self._event.is_set():
            self._event = trio.Event()
        return is_set


class Clock:
    def __init__(
        self, now: Callable[[], int], run_in_thread: Callable[..., Awaitable[Any]]
    ) -> None:
        self.now = now  # the wall clock, which may jump
        self._run_in_thread = run_in_thread

    def steady(self) -> float:
        """Never goes back."""
        return trio.current_time() * 1000

    async def sleep(self, ms: float) -> None:
        await trio.sleep(max(ms, 0) / 1000)

    async def sleep_until(self, time: float, *, unless: Signal | None = None) -> bool:
        """By the wall clock, through its jumps and a suspend. False if the signal came first."""
        signal = unless or Signal()
        while not await signal.wait(at_most=min(time - self.now(), _LOOK_MS)):
            if self.now() >= time:
                return True
        return False

    def within(self, ms: float) -> trio.CancelScope:
        """A block that is left once the time is up. Its `cancelled_caught` says so."""
        return trio.move_on_after(ms / 1000)

    def shielded(self, ms: float) -> trio.CancelScope:
        """Like `within`, for a goodbye: a stop does not cut it short."""
        return trio.move_on_after(ms / 1000, shield=True)

    def lock(self) -> trio.Lock:
        return trio.Lock()

    async def together(self, *tasks: Callable[[], Awaitable[object]]) -> None:
        async with trio.open_nursery() as nursery:
            for task in tasks:
                nursery.start_soon(task)

    async def see_through(self, task: Callable[[], Awaitable[object]], *, grace: float) -> None:
        """Await a task that a stop cancels only once it has had so much longer."""
        shelter, ended = trio.CancelScope(shield=True), trio.Event()

        async def watch() -> None:
            try:
                await ended.wait()
            finally:
                shelter.deadline = trio.current_time() + grace / 1000

        with lone_error():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(watch)
                with shelter:
                    await task()
                ended.set()

    async def in_thread(
        self, job: Callable[[*Arguments], Result], *arguments: *Arguments
    ) -> Result:
        """For work that blocks or is long. A stop abandons it."""
        result: Result = await self._run_in_thread(job, *arguments, abandon=True)
        return result

    def from_thread(
        self, task: Callable[[*Arguments], Awaitable[Result]]
    ) -> Callable[[*Arguments], Result]:
        """A function with which a driver's callback has the loop run `task`, and waits for it."""
        token = trio.lowlevel.current_trio_token()
        return lambda *arguments: trio.from_thread.run(task, *arguments, trio_token=token)
