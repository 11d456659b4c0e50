"""What every input that keeps a position promises: each item becomes one packet, in order.

Subclass `InputContract` under a name that begins with `Test`, and give it a `source` fixture
that returns a `Source`. The runner is whole and its journal real; only time is virtual.
"""

import inspect
import json
from collections.abc import Callable
from contextlib import asynccontextmanager
from itertools import count

import attrs
import pytest
import trio

from pipo_runner.journal.store import JournalUnavailable
from tests.support.virtual import LockstepThreads, virtual_setting
from tests.support.workspace import to_file

_OUTPUT = "delivered.jsonl"


@attrs.define(kw_only=True)
class Source:
    input: dict  # the pipeline's input block
    add: Callable  # (numbers): makes an item of each appear at the source; may be async
    number_of: Callable  # (a packet's data): its item's number
    seconds: float = 3  # within which the running input takes all that has appeared
    setting: dict = attrs.Factory(dict)  # for the runner, such as its `transport` or `environ`
    keys: dict = attrs.Factory(dict)  # further keys of the pipeline, such as `secrets`


class _Life(LockstepThreads):
    """`fate(n)` says what becomes of the nth commit: None, "fails", "dies" or "dies after"."""

    def __init__(self, fate):
        super().__init__()
        self.has_crashed = False
        self.scope = trio.CancelScope()
        self._fate = fate
        self._commits = count(1)

    async def run(self, job, *arguments, abandon=False):
        try:
            return await super().run(job, *arguments)
        finally:
            if self.has_crashed:
                self.scope.cancel()

    def meddle_with(self, runner):
        journal = runner._parts.journal
        real = journal.commit

        def commit(*what):
            if runner.state == "starting":
                return real(*what)
            fate = "dies" if self.has_crashed else self._fate(next(self._commits))
            if fate in (None, "dies after"):
                real(*what)
            if fate:
                self.has_crashed = fate != "fails"
                raise JournalUnavailable("unavailable", "made to fail", hint="wait")
            return None

        journal.commit = commit


class Trial:
    def __init__(self, workspace, source, *, buffer):
        keys = {"buffer": {"max": buffer}, "concurrency": 1, **source.keys}
        self._workspace = workspace.define(input=source.input, output=to_file(_OUTPUT), **keys)
        plan = workspace.plan()
        workspace.plan = lambda: plan
        self._source = source
        self.added = []

    async def add(self, how_many):
        numbers = [len(self.added) + 1 + each for each in range(how_many)]
        self.added += numbers
        if inspect.isawaitable(adding := self._source.add(numbers)):
            await adding

    async def wait(self):
        await trio.sleep(self._source.seconds)

    @asynccontextmanager
    async def running(self, fate=lambda commit: None):
        life = _Life(fate)
        setting = virtual_setting() | self._source.setting | {"threads": life}
        with self._workspace.assembled(**setting) as runner:
            life.meddle_with(runner)

            async def run():
                with life.scope:
                    await runner.run()

            async with trio.open_nursery() as nursery:
                nursery.start_soon(run)  # it may die before it has started
                yield life
                runner.drain()

    async def live(self, fate=lambda commit: None, *, adding=0):
        async with self.running(fate) as life:
            await self.wait()
            if adding:
                await self.add(adding)
                await self.wait()
        return life

    @property
    def delivered(self):
        path = self._workspace.folder / _OUTPUT
        lines = path.read_bytes().splitlines() if path.exists() else []
        return [self._source.number_of(json.loads(line)["data"]) for line in lines]


class InputContract:
    async def test_a_restart_brings_what_came_meanwhile_and_nothing_else(
        self, workspace, source, autojump_clock
    ):
        trial = Trial(workspace, source, buffer=100)
        await trial.live(adding=3)
        assert trial.delivered == [1, 2, 3]
        await trial.add(2)
        await trial.live()
        await trial.live()
        assert trial.delivered == [1, 2, 3, 4, 5]

    @pytest.mark.parametrize("buffer", [2, 100])
    @pytest.mark.parametrize("death", ["dies", "dies after"])
    async def test_a_kill_at_any_commit_neither_repeats_nor_loses(
        self, workspace, source, death, buffer, autojump_clock
    ):
        trial = Trial(workspace, source, buffer=buffer)
        await trial.live()
        for fatal in range(1, 200):
            await trial.add(3)
            life = await trial.live({fatal: death}.get, adding=1)
            await trial.live()
            assert trial.delivered == trial.added, f"killed at commit {fatal}"
            if not life.has_crashed:
                assert fatal > 2
                return
        raise AssertionError("the runner never stops committing")

    @pytest.mark.parametrize("every", [2, 3])
    async def test_commits_that_fail_neither_repeat_nor_lose(
        self, workspace, source, every, autojump_clock
    ):
        trial = Trial(workspace, source, buffer=2)
        await trial.live()
        await trial.add(5)
        await trial.live(lambda commit: "fails" if commit % every == 0 else None, adding=5)
        await trial.live()
        assert trial.delivered == trial.added

    @pytest.mark.parametrize("restarts", [False, True])
    async def test_what_came_while_the_journal_was_out_arrives_afterwards(
        self, workspace, source, restarts, autojump_clock
    ):
        trial, outage = Trial(workspace, source, buffer=100), []
        async with trial.running(lambda commit: "fails" if outage else None):
            await trial.wait()
            outage.append(True)
            await trial.add(3)
            await trial.wait()
            assert trial.delivered == []
            if not restarts:
                outage.clear()
                await trial.wait()
                await trial.wait()
        if restarts:
            await trial.live()
        assert trial.delivered == [1, 2, 3]
