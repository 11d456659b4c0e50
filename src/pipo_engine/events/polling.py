"""Answer the `events` operation: from one journal, or from the ring for all of them."""

from itertools import takewhile

from pipo_engine.engine import Engine
from pipo_engine.events.follower import Follower
from pipo_engine.events.frames import Frame
from pipo_engine.events.hub import Hub
from pipo_engine.events.items import Hole, seq_after
from pipo_engine.events.ring import out_of_reach
from pipo_engine.operations.events import Events, Gap, Poll
from pipo_lang.values import read_stored_json
from pipo_runner.operations.handling import OperationError

__all__ = ["poll"]

_PAGE_BYTES = 4 << 20


async def poll(engine: Engine, wanted: Poll) -> Events:
    seq = seq_after(wanted)
    if wanted.pipeline:
        return await _of_one(engine, wanted.pipeline, seq, wanted.limit)
    hub = engine.part(Hub)
    if wanted.after:
        return await _of_all(hub, wanted.after, wanted.limit)
    await hub.catch_up()
    frames = hub.ring.newest(most=wanted.limit, most_bytes=_PAGE_BYTES)
    return _page(frames, more=hub.is_behind, last_id=hub.ring.id_of(hub.ring.end))


async def _of_one(engine: Engine, name: str, after: int | None, limit: int) -> Events:
    await engine.supervisor.one(name)
    follower = Follower(engine, name, after=after or 0)
    if after is None:
        await follower.go_to_newest(limit)
    items = await follower.read(limit=limit, most_behind=None)
    return {
        "events": [each for each in items if not isinstance(each, Hole)],
        "gaps": [each.gap for each in items if isinstance(each, Hole)],
        "more": follower.is_behind,
        "last_id": f"{name}:{follower.seq}",
    }


async def _of_all(hub: Hub, after: str, limit: int) -> Events:
    """A page ends before a gap, and the request for the next one is told of it."""
    ring = hub.ring
    if (place := ring.place_of(after)) is None:
        await hub.catch_up()
    elif ring.end - place < limit:  # or reading on could push out what is waiting
        await hub.catch_up(rounds=1)
    if place is None or place < ring.start:
        raise _gone(out_of_reach(after), go_on_from=ring.id_of(ring.end))
    frames = ring.after(place, most=limit, most_bytes=_PAGE_BYTES)
    if gaps := list(takewhile(lambda each: each.is_gap, frames)):
        raise _gone(read_stored_json(gaps[0].data), go_on_from=gaps[-1].id)
    frames = list(takewhile(lambda each: not each.is_gap, frames))
    place += len(frames)
    return _page(frames, more=place < ring.end or hub.is_behind, last_id=ring.id_of(place))


def _page(frames: list[Frame], *, more: bool, last_id: str) -> Events:
    return {
        "events": [read_stored_json(each.data) for each in frames if not each.is_gap],
        "gaps": [read_stored_json(each.data) for each in frames if each.is_gap],
        "more": more,
        "last_id": last_id,
    }


def _gone(gap: Gap, *, go_on_from: str) -> OperationError:
    hint = f"{gap['hint']}; go on with after={go_on_from}"
    return OperationError("gone", gap["error"], hint=hint, last_id=go_on_from)
