"""Run an input through several lives of a runner, in which commits fail or the runner dies."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from itertools import count
from typing import Any, Literal, TypeVar, TypeVarTuple

import attrs
import trio
from trio.testing import MockClock

from pipo_runner.journal.store import JournalUnavailable
from pipo_runner.live.runner import Runner
from pipo_runner.live.threads import Threads
from pipo_sdk.testing.suite import called
from pipo_sdk.testing.virtual_time import on_virtual_clock
from pipo_sdk.testing.workspace import Block, Workspace, to_file

__all__ = ["Fate", "Source", "Trial"]

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

_OUTPUT = "delivered.jsonl"

# What becomes of the nth commit.
Fate = Callable[[int], Literal["fails", "dies", "dies after"] | None]


@attrs.define(kw_only=True)
class Source:
    input: Block  # the pipeline's input block
    add: Callable[[list[int]], Any]  # makes an item of each number appear; may be async
    number_of: Callable[[Any], int]  # a packet's data -> its item's number
    seconds: float = 3  # within which the running input takes all that has appeared
    setting: Block = attrs.Factory(dict)  # for the runner, such as its `transport` or `environ`
    keys: Block = attrs.Factory(dict)  # further keys of the pipeline, such as `secrets`
    may_repeat: bool = False  # at least once: an item whose receipt was lost comes again
    # For a server. Whether the input has subscribed, so that what appears from now on is kept.
    ready: Callable[[Workspace], Any] = lambda workspace: True
    # Stops the server, starts it again, and returns once it answers. It may block or be async.
    restart: Callable[[], Any] | None = None


class _Life(Threads):
    def __init__(self, fate: Fate, threads: Threads) -> None:
        super().__init__()
        self.has_crashed = False
        self.has_started = False
        self.failures = 0
        self.scope = trio.CancelScope()
        self._fate = fate
        self._threads = threads
        self._commits = count(1)
        self._calls: list[trio.CancelScope] = []
        self._has_ended = False

    async def run(
        self, job: Callable[[*Arguments], Result], *arguments: *Arguments, abandon: bool = False
    ) -> Result:
        try:
            return await self._threads.run(job, *arguments, abandon=abandon)
        finally:
            if self.has_crashed:
                self.scope.cancel()

    def caller(
        self, task: Callable[[*Arguments], Awaitable[Result]]
    ) -> Callable[[*Arguments], Result]:
        async def while_alive(*arguments: *Arguments) -> Result:
            with trio.CancelScope() as scope:
                self._calls.append(scope)
                if not self._has_ended:
                    return await task(*arguments)
            raise JournalUnavailable("unavailable", "the runner is gone", hint="wait")

        return self._threads.caller(while_alive)

    def end(self) -> None:
        """A real death takes its threads along. One that waited on would keep its locks."""
        self._has_ended = True
        for scope in self._calls:
            scope.cancel()

    def meddle_with(self, runner: Runner) -> None:
        journal: Any = runner._parts.journal
        real = journal.commit

        def commit(*what: Any) -> Any:
            if runner.state == "starting":
                return real(*what)
            fate = "dies" if self.has_crashed else self._fate(next(self._commits))
            if not fate:
                return real(*what)
            if fate == "dies after":
                real(*what)
            self.failures += 1
            self.has_crashed = fate != "fails"
            raise JournalUnavailable("unavailable", "made to fail", hint="wait")

        journal.commit = commit

    def started(self, value: object = None) -> None:
        self.has_started = True


class Trial:
    def __init__(self, workspace: Workspace, source: Source, *, buffer: int) -> None:
        keys = {"buffer": {"max": buffer}, "concurrency": 1, **source.keys}
        self._workspace = workspace.define(input=source.input, output=to_file(_OUTPUT), **keys)
        plan = workspace.plan()
        workspace.plan = lambda: plan  # type: ignore[method-assign]
        self._source = source
        self._is_virtual = isinstance(trio.lowlevel.current_clock(), MockClock)
        self._life: _Life
        self.added: list[int] = []

    async def add(self, how_many: int) -> None:
        numbers = [len(self.added) + 1 + each for each in range(how_many)]
        self.added += numbers
        await called(self._source.add, numbers)

    async def wait(self, *, in_vain: bool = False) -> None:
        """For `Source.seconds`. On the real clock, only until there is nothing to wait for."""
        with trio.move_on_after(self._source.seconds):
            if self._is_virtual:
                await trio.sleep_forever()
            while not await self._has_caught_up(in_vain):  # noqa: ASYNC110
                await trio.sleep(0.01)

    async def _has_caught_up(self, in_vain: bool) -> bool:
        life = self._life
        if life.has_crashed or (in_vain and life.failures):
            return True
        if not (life.has_started and await called(self._source.ready, self._workspace)):
            return False
        return set(self.delivered) >= set(self.added)

    @asynccontextmanager
    async def running(self, fate: Fate = lambda commit: None) -> AsyncIterator[_Life]:
        setting = (on_virtual_clock() if self._is_virtual else {}) | self._source.setting
        life = self._life = _Life(fate, setting.get("threads") or Threads())
        with self._workspace.assembled(**setting | {"threads": life}) as runner:
            life.meddle_with(runner)

            async def run() -> None:
                try:
                    with life.scope:
                        await runner.run(task_status=life)
                finally:
                    life.end()

            async with trio.open_nursery() as nursery:
                nursery.start_soon(run)  # it may die before it has started
                yield life
                runner.drain()

    async def live(self, fate: Fate = lambda commit: None, *, adding: int = 0) -> _Life:
        async with self.running(fate) as life:
            await self.wait()
            if adding:
                await self.add(adding)
                await self.wait()
        return life

    @property
    def delivered(self) -> list[int]:
        path = self._workspace.folder / _OUTPUT
        *lines, unfinished = path.read_bytes().split(b"\n") if path.exists() else [b""]
        assert not (unfinished and self._is_virtual)
        numbers = [self._source.number_of(json.loads(line)["data"]) for line in lines]
        return list(dict.fromkeys(numbers)) if self._source.may_repeat else numbers
