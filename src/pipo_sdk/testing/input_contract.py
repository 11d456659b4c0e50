"""What every input that keeps a position promises: each item becomes one packet, in order.

Subclass `InputContract` under a name that begins with `Test`, and give it a `source` fixture
that returns a `Source`. The runner is whole and its journal real; only time is virtual.
"""

from typing import Any

import pytest
from trio.abc import Clock
from trio.testing import MockClock

from pipo_sdk.testing.input_trials import Source, Trial
from pipo_sdk.testing.suite import Suite, called_aside, restart_hook
from pipo_sdk.testing.workspace import Workspace

__all__ = ["InputContract", "ServerInputContract"]


class InputContract(Suite):
    _most_failures = float("inf")

    @pytest.fixture
    def clock(self) -> Clock | None:
        return MockClock(autojump_threshold=0)

    async def test_a_restart_brings_what_came_meanwhile_and_nothing_else(
        self, workspace: Workspace, source: Source, clock: Clock
    ) -> None:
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
        self, workspace: Workspace, source: Source, death: Any, buffer: int, clock: Clock
    ) -> None:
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
        self, workspace: Workspace, source: Source, every: int, clock: Clock
    ) -> None:
        trial = Trial(workspace, source, buffer=2)
        await trial.live()
        await trial.add(5)
        last = every * self._most_failures
        await trial.live(lambda n: "fails" if n % every == 0 and n <= last else None, adding=5)
        await trial.live()
        assert trial.delivered == trial.added

    @pytest.mark.parametrize("restarts", [False, True])
    async def test_what_came_while_the_journal_was_out_arrives_afterwards(
        self, workspace: Workspace, source: Source, restarts: bool, clock: Clock
    ) -> None:
        trial, outage = Trial(workspace, source, buffer=100), list[bool]()
        async with trial.running(lambda commit: "fails" if outage else None):
            await trial.wait()
            outage.append(True)
            await trial.add(3)
            await trial.wait(in_vain=True)
            assert trial.delivered == []
            if not restarts:
                outage.clear()
                await trial.wait()
                await trial.wait()
        if restarts:
            await trial.live()
        assert trial.delivered == [1, 2, 3]


class ServerInputContract(InputContract):
    """For an input that talks to a real server: time is real, and the server restarts.

    `Source.seconds` is then a deadline, so a generous one costs nothing.
    """

    _most_failures = 3  # the runner waits a real second after each

    @pytest.fixture
    def clock(self) -> None:
        return None

    async def test_a_server_that_restarts_mid_run_is_read_on(
        self, workspace: Workspace, source: Source
    ) -> None:
        restart = restart_hook(source.restart)
        trial = Trial(workspace, source, buffer=2)
        async with trial.running():
            await trial.wait()
            await trial.add(1)
            await trial.wait()
            await trial.add(10)  # more than fits, so that some are still at the server
            await called_aside(restart)
            await trial.add(3)
            await trial.wait()
            assert trial.delivered == trial.added
