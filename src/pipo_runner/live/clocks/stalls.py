"""Notice that packets are in flight and none gets through, once for each such jam."""

from contextlib import suppress
from typing import NoReturn

import trio

from pipo_lang.errors import ExpressionError
from pipo_lang.model.pipeline import Stall
from pipo_lang.values import Value, as_text, duration_ms, duration_text, iso_time
from pipo_runner.flow.describing import shown
from pipo_runner.flow.moves import Stalled
from pipo_runner.flow.units import step_name
from pipo_runner.history.view import InFlight
from pipo_runner.journal.store import JournalUnavailable
from pipo_runner.live.clocks.silences import watch_for_silences
from pipo_runner.live.parts import Parts

__all__ = ["watch_for_stalls"]


async def watch_for_stalls(parts: Parts, stall: Stall) -> None:
    async with trio.open_nursery() as watches:
        if stall.after:
            watches.start_soon(_watch_for_jams, parts, stall, duration_ms(stall.after))
        if stall.quiet:
            watches.start_soon(watch_for_silences, parts, stall.quiet)


async def _watch_for_jams(parts: Parts, stall: Stall, after: int) -> NoReturn:
    """The wall clock may jump, so its stamps only show that something has happened."""
    steering, meter = parts.steering, parts.meter
    stamps, moved_at = (meter.last_progress_at, steering.active_since), trio.current_time()
    progress_before_jam = 0
    while True:
        await trio.sleep(min(max(after / 4, 50), 1000) / 1000)
        if stamps != (stamps := (meter.last_progress_at, steering.active_since)):
            moved_at = trio.current_time()
        if steering.jam and meter.last_progress_at != progress_before_jam:
            steering.jam = None
            parts.log.info("packets are getting through again")
            parts.commits.add_event("pipeline.unjammed")
        if steering.jam or steering.state != "active":
            continue
        if not (oldest := parts.gauge.oldest_in_flight()):
            moved_at = trio.current_time()
            continue
        if (lasted := round((trio.current_time() - moved_at) * 1000)) >= after:
            progress_before_jam = meter.last_progress_at
            with suppress(JournalUnavailable):
                await _jam(parts, stall, oldest, lasted)


async def _jam(parts: Parts, stall: Stall, oldest: InFlight, lasted: int) -> None:
    now, stats = parts.now(), parts.stats()
    facts = {
        "pending": stats["pending"],
        "duration": duration_text(lasted),
        "oldest": {
            "packet_id": oldest.packet_id,
            "node": oldest.cursor,
            "age": duration_text(max(now - oldest.received_at, 0)),
            "attempt": oldest.attempts,
            "last_error": oldest.last_error or "",
        },
    }
    message = _message(parts, stall, facts, stats)
    since = iso_time(now - lasted)
    parts.steering.jam = {"node": oldest.cursor, "since": since, "message": message}
    parts.log.error(message)
    told = {"message": message, "then": stall.then, "stall": facts}
    parts.commits.add_event("pipeline.stall", {**told, "stats": stats})
    if stall.then == "pause":
        parts.steering.pause("stall")
    handle = parts.versions.in_force.pipeline.agent.on_stall == "handle"
    if handle:
        async with parts.exclusively():
            parts.reads.stalled = Stalled(message, facts)
            told["units"] = parts.scheduler.hand_over()
    if handle or stall.then == "agent":
        parts.commits.add_event("pipeline.escalated", {"reason": "stall", **told, "handle": handle})


def _message(parts: Parts, stall: Stall, facts: Value, stats: Value) -> str:
    graph, oldest = parts.versions.in_force, facts["oldest"]
    text = (
        f"jammed: {facts['pending']:,} pending and nothing delivered for {facts['duration']}; "
        f"the oldest is {oldest['packet_id']} at {step_name(oldest['node'])}"
    )
    try:
        own = graph.render(stall.message or "", parts.now(), stats=stats, stall=facts, meta=None)
        text = as_text(own).strip() or text
    except ExpressionError as problem:
        text += f" (the stall's message failed: {problem.message})"
    return shown(graph, text)
