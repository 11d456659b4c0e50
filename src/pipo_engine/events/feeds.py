"""What one stream sends. Each feed waits for its own client, and keeps no queue for it."""

from collections import defaultdict, deque
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NoReturn

import trio

from pipo_engine.engine import Engine
from pipo_engine.events.follower import TICK_S, Follower
from pipo_engine.events.frames import Frame, opening, state_frame
from pipo_engine.events.hub import Hub
from pipo_engine.events.items import Hole, seq_after
from pipo_engine.events.ring import out_of_reach
from pipo_engine.operations.events import Subscription
from pipo_engine.supervision.pipeline import Pipeline
from pipo_runner.live.waiting import Bell

__all__ = ["Feed", "Send", "feed_for"]

Send = Callable[[bytes], Awaitable[None]]
Feed = Callable[[Send], Awaitable[None]]

_CHUNK_FRAMES = 1000
_CHUNK_BYTES = 256 << 10
_STATES_KEPT = 8  # of each pipeline, for a client that is slow


async def feed_for(engine: Engine, wanted: Subscription) -> Feed:
    """Raises `PipoError` for what cannot be followed. The feed runs until it is cancelled."""
    seq = seq_after(wanted)
    if wanted.pipeline:
        await engine.supervisor.one(wanted.pipeline)
        follower = Follower(engine, wanted.pipeline, after=seq or 0)
        if seq is None:
            await follower.go_to_newest()
        first_id, events = f"{follower.name}:{follower.seq}", partial(_send_one, follower)
    else:
        hub = engine.part(Hub)
        if not wanted.after or hub.ring.place_of(wanted.after) is None:
            await hub.catch_up()
        first_id = wanted.after or hub.ring.id_of(hub.ring.end)
        events = partial(_send_all, hub, first_id)
    return partial(_send_with_states, engine, wanted.pipeline, first_id, events)


async def _send_with_states(
    engine: Engine, only: str | None, first_id: str, events: Feed, send: Send
) -> None:
    unsent: dict[str, deque[bytes]] = defaultdict(lambda: deque(maxlen=_STATES_KEPT))
    changed = Bell()

    def note(pipeline: Pipeline) -> None:
        if only in (None, pipeline.name):
            unsent[pipeline.name].append(state_frame(engine.supervisor.info(pipeline)))
            changed.ring()

    with engine.supervisor.watching(note):
        await send(opening(first_id))
        async with trio.open_nursery() as feeds:
            feeds.start_soon(events, send)
            while True:
                while unsent:
                    await send(b"".join(unsent.pop(next(iter(unsent)))))
                await changed.wait()


async def _send_one(follower: Follower, send: Send) -> NoReturn:
    while True:
        if follower.may_have_news() and (items := await follower.try_to_read()):
            seqs = (each.seq if isinstance(each, Hole) else each["seq"] for each in items)
            ids = (f"{follower.name}:{seq}" for seq in seqs)
            await send(b"".join(map(bytes, map(Frame.of, ids, items))))
        await trio.sleep(TICK_S / 4 if follower.is_behind else TICK_S)


async def _send_all(hub: Hub, last_id: str, send: Send) -> NoReturn:
    ring, place = hub.ring, hub.ring.place_of(last_id)
    with hub.following():
        while True:
            if place is None or place < ring.start:
                place = ring.end
                frames = [Frame.of_gap(ring.id_of(place), out_of_reach(last_id))]
            elif place < ring.end:
                frames = ring.after(place, most=_CHUNK_FRAMES, most_bytes=_CHUNK_BYTES)
                place += len(frames)
            else:
                await hub.grown.wait()
                continue
            last_id = frames[-1].id
            await send(b"".join(map(bytes, frames)))
