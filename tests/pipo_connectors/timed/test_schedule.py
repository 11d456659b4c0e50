from contextlib import asynccontextmanager
from datetime import datetime

import pytest
import trio

from pipo_lang.errors import PipoError
from tests.support.arrivals import RECORDING, arrivals
from tests.support.virtual import EPOCH_MS, PUSH, running

EACH_MINUTE = {"cron": "* * * * *"}


def schedule(**settings):
    return {"via": "schedule", "with": settings}


class Wall:
    """A wall clock that can be set, while real time goes on."""

    def __init__(self, workspace, settings, **keys):
        self._workspace = workspace.define(input=schedule(**settings), output=RECORDING, **keys)
        self.ahead = 0

    @asynccontextmanager
    async def running(self):
        clock = trio.lowlevel.current_clock()

        def now():
            return EPOCH_MS + round((clock.current_time() + self.ahead) * 1000)

        async with running(self._workspace, now=now) as live:
            yield live

    async def run_for(self, seconds):
        async with self.running():
            await trio.sleep(seconds)

    @property
    def ticks(self):
        """In seconds."""
        times = [datetime.fromisoformat(unit["source"]) for unit in self._workspace.units()]
        return [round(time.timestamp() - EPOCH_MS / 1000, 1) for time in times]


@pytest.mark.parametrize(("payload", "data"), [(None, {}), (0, 0), ({"a": "${1 + 1}"}, {"a": 2})])
async def test_an_interval_counts_from_each_start(workspace, autojump_clock, payload, data):
    wall = Wall(workspace, {"every": "10s", "payload": payload})
    await wall.run_for(25)
    await wall.run_for(15)
    assert wall.ticks == [10, 20, 35]
    assert arrivals(workspace) == [data] * 3
    assert {unit["trigger"] for unit in workspace.units()} == {"schedule"}


@pytest.mark.parametrize("restarts", [False, True])
async def test_a_clock_that_is_set_back_repeats_no_tick(workspace, autojump_clock, restarts):
    wall = Wall(workspace, EACH_MINUTE)
    async with wall.running():
        await trio.sleep(130)
        wall.ahead = -300
        await trio.sleep(0 if restarts else 360)
    await wall.run_for(360 if restarts else 0)
    assert wall.ticks == [60, 120, 180]


async def test_an_interval_stays_real_time_when_the_clock_is_set_back(workspace, autojump_clock):
    wall = Wall(workspace, {"every": "10s"})
    async with wall.running():
        await trio.sleep(15)
        wall.ahead = -303
        await trio.sleep(20)
    assert wall.ticks == [10, 20 - 303, 30 - 303]


async def test_a_clock_that_ran_a_year_ahead_does_not_silence_it(workspace, autojump_clock):
    wall = Wall(workspace, EACH_MINUTE)
    wall.ahead = 365 * 86_400
    await wall.run_for(70)
    wall.ahead = 0
    await wall.run_for(60)
    assert wall.ticks[1:] == [120]
    assert "far behind" in workspace.log()


@pytest.mark.parametrize("timetable", [EACH_MINUTE, {"every": "1m"}])
@pytest.mark.parametrize(
    ("missed", "ticks"), [("skip", [60, 10_920]), ("once", [60, 10_860, 10_920])]
)
async def test_a_suspend_brings_no_burst(workspace, autojump_clock, timetable, missed, ticks):
    wall = Wall(workspace, timetable | {"missed": missed})
    async with wall.running():
        await trio.sleep(100)
        wall.ahead = 3 * 3600
        await trio.sleep(30)
    assert wall.ticks == ticks
    assert "skipped ticks from 2027-01-15T08:02:00.000Z" in workspace.log()


@pytest.mark.parametrize(
    ("settings", "ticks"),
    [
        (EACH_MINUTE, [660]),
        (EACH_MINUTE | {"missed": "once"}, [600, 660]),
        ({"every": "1m", "missed": "once"}, [600, 660]),
    ],
)
async def test_ticks_that_fell_in_a_stop(workspace, autojump_clock, settings, ticks):
    wall = Wall(workspace, settings)
    await wall.run_for(5)
    wall.ahead = 600
    await wall.run_for(5)
    await wall.run_for(60)
    assert wall.ticks == ticks
    assert "skipped ticks" in workspace.log()


async def test_a_full_buffer_skips_ticks_and_does_not_flood_the_log(workspace, autojump_clock):
    wall = Wall(workspace, {"every": "1s"}, buffer={"max": 1})
    async with wall.running() as live:
        await live.do("pause")
        await trio.sleep(15.5)
        await live.do("resume")
        await trio.sleep(1)
    assert wall.ticks == [1, 16]
    assert workspace.log().count("the buffer is full") == 2


async def test_a_trigger_fires_now_and_leaves_the_timetable_alone(workspace, autojump_clock):
    wall = Wall(workspace, {"every": "10s"})
    async with wall.running() as live:
        await trio.sleep(3)
        for _ in range(3):
            assert await live.do("trigger") == {"input": "input"}
        await trio.sleep(8)
    assert wall.ticks == [3, 3, 3, 10]


@pytest.mark.parametrize(
    ("names", "asked", "message"),
    [
        ("p", None, "no input that keeps a timetable"),
        ("ab", None, "several inputs"),
        ("ap", "p", "keeps no timetable"),
        ("ap", "x", "does not exist"),
    ],
)
async def test_a_trigger_needs_one_timed_input(workspace, autojump_clock, names, asked, message):
    inputs = {name: PUSH if name == "p" else schedule(every="1h") for name in names}
    async with running(workspace.define(inputs=inputs, output=RECORDING)) as live:
        with pytest.raises(PipoError, match=message):
            await live.do("trigger", input=asked)


@pytest.mark.parametrize("settings", [{"cron": "${env.X}"}, EACH_MINUTE | {"timezone": "${env.X}"}])
async def test_a_timetable_that_renders_to_junk_refuses_the_start(
    workspace, autojump_clock, settings
):
    workspace.define(input=schedule(**settings), env=["X"])
    with pytest.raises(PipoError, match=r"5 fields|no time zone"):
        async with running(workspace, environ={"X": "junk"}):
            pass
