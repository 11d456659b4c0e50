import pytest
import trio

from tests.pipo_runner.live.operating.asking import times
from tests.support.virtual import PUSH, running


async def test_each_silence_is_told_once_even_across_a_restart(workspace, autojump_clock):
    workspace.define(input=PUSH, delivered={"stall": {"quiet": "20s", "then": "pause"}})
    async with running(workspace) as live:
        await trio.sleep(50)
        await live.push({"n": 1})
        await trio.sleep(15)
        await live.push({"n": 2})
        await trio.sleep(35)
    async with running(workspace) as live:
        await trio.sleep(50)
        await live.push({"n": 3})
        await trio.sleep(30)
        assert (await live.do("status"))["state"] == "active"
    assert times(workspace, "pipeline.quiet") == pytest.approx([20, 85, 170], abs=1.5)
    assert "no packet has arrived for 20s" in workspace.log()
