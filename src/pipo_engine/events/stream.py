"""The life of one open stream: it holds the engine awake, pings, and knows when to end."""

import traceback
from collections.abc import AsyncIterator, Awaitable, Callable

import trio

from pipo_engine.engine import Engine
from pipo_engine.events.feeds import Feed, Send
from pipo_engine.events.frames import PING
from pipo_lang.errors import PipoError

__all__ = ["PING_S", "stream_of"]

PING_S = 15

Admit = Callable[[], Awaitable[object]]  # raises `PipoError` once the client is a stranger


async def stream_of(engine: Engine, feed: Feed, admit: Admit) -> AsyncIterator[bytes]:
    """Nothing runs before the first chunk is asked for, or after this is closed."""
    sender, chunks = trio.open_memory_channel[bytes](0)
    life = trio.CancelScope()
    # A generator cannot hold a nursery open across a yield.
    engine.nursery.start_soon(_run, engine, feed, admit, sender, life)
    try:
        async for chunk in chunks:
            yield chunk
    finally:
        life.cancel()


async def _run(
    engine: Engine,
    feed: Feed,
    admit: Admit,
    sender: trio.MemorySendChannel[bytes],
    life: trio.CancelScope,
) -> None:
    try:
        with sender, life, engine.wakefulness.held():
            async with trio.open_nursery() as tasks:
                tasks.start_soon(feed, sender.send)
                tasks.start_soon(_ping, sender.send)
                tasks.start_soon(_end_when_refused, admit, life)
                await engine.must_end.wait()
                life.cancel()
    except Exception:  # noqa: BLE001 - the nursery is the engine's own
        engine.log.error(f"an event stream failed\n{traceback.format_exc()}")


async def _ping(send: Send) -> None:
    while True:
        await trio.sleep(PING_S)
        await send(PING)


async def _end_when_refused(admit: Admit, life: trio.CancelScope) -> None:
    try:
        while True:
            await trio.sleep(PING_S / 3)
            await admit()
    except PipoError:
        life.cancel()
