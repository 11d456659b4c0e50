"""A stall is timed in real time, whatever happens to the wall clock."""

import pytest
import trio

from tests.pipo_runner.live.operating.asking import journaled
from tests.support.virtual import DAYS, PUSH, Clock, Endpoint, running, to_http


def define(workspace):
    """A packet whose data is a failing status is stuck."""
    output = to_http(on_error={"retry": "forever", "delay": "1h", "max_delay": "1h"})
    workspace.define(input=PUSH, output=output, delivered={"stall": {"after": "20s"}})
    return Endpoint(lambda seen: seen.data)


async def status_after(seconds, live):
    await trio.sleep(seconds)
    return (await live.do("status"))["status"]


@pytest.mark.parametrize(("before", "after"), [(DAYS, 0), (0, DAYS)], ids=["back", "forward"])
async def test_a_jam_begins_on_time_across_a_jump(workspace, autojump_clock, before, after):
    clock = Clock(before)
    async with running(workspace, define(workspace), now=clock) as live:
        await live.offer([200, 503])
        await trio.sleep(10)
        clock.ahead = after
        assert [await status_after(9, live), await status_after(4, live)] == ["active", "jammed"]
    (stalled,) = journaled(workspace, "pipeline.stall")
    assert stalled.detail["stall"]["duration"] == "20s"
    assert not stalled.detail["stall"]["oldest"]["age"].startswith("-")


async def test_a_delivery_ends_a_jam_after_the_clock_was_set_back(workspace, autojump_clock):
    clock = Clock(DAYS)
    async with running(workspace, define(workspace), now=clock) as live:
        await live.offer([200, 503])
        assert await status_after(23, live) == "jammed"
        clock.ahead = 0
        await live.push(200)
        assert await status_after(2, live) == "active"
