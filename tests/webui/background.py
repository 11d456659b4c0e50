"""A stand-in server on trio, beside a test that Playwright keeps synchronous."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import trio


@contextmanager
def in_background(async_context):
    """Enter it in a thread of its own, and give what it gives."""
    entered = Future()

    async def hold():
        async with async_context as value:
            done = trio.Event()
            entered.set_result((value, trio.lowlevel.current_trio_token(), done))
            await done.wait()

    with ThreadPoolExecutor(1) as pool:
        holding = pool.submit(trio.run, hold)
        value, token, done = entered.result(20)
        try:
            yield value
        finally:
            token.run_sync_soon(done.set)
        holding.result(20)
