import socket

import pytest
import trio
import trio.testing

from pipo_runner.listener.wire import Wire


async def test_a_send_that_is_cut_short_fails_as_any_other():
    async def expire():
        await trio.testing.wait_all_tasks_blocked()
        wire.expire()

    ours, theirs = socket.socketpair()
    with ours, theirs:
        wire = Wire(ours, None)
        async with trio.open_nursery() as sweeper:
            sweeper.start_soon(expire)
            with pytest.raises(TimeoutError):
                await wire.send(bytes(8 << 20), patience=3600)
