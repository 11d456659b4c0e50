"""Notice that no packet arrives, once for each such silence, even if a restart falls in it."""

from typing import NoReturn

import trio

from pipo_lang.values import duration_ms, duration_text, iso_time
from pipo_runner.journal.statements import set_marks
from pipo_runner.live.parts import Parts

__all__ = ["watch_for_silences"]

_TOLD = "$quiet"  # the scope of a mark that holds the count of packets at the last silence


async def watch_for_silences(parts: Parts, quiet: str) -> NoReturn:
    limit, marks = duration_ms(quiet), await parts.threads.run(parts.journal.marks, _TOLD)
    told = int(marks[0][1]) if marks else None
    accepted, heard_at = parts.gauge.totals()["accepted"], trio.current_time()
    while True:
        await trio.sleep(min(max(limit / 4, 50), 1000) / 1000)
        if accepted != (accepted := parts.gauge.totals()["accepted"]):
            heard_at = trio.current_time()
        silence = round((trio.current_time() - heard_at) * 1000)
        if silence < limit or told == accepted or parts.steering.ending:
            continue
        message = f"quiet: no packet has arrived for {duration_text(silence)}"
        detail = {"message": message, "since": iso_time(parts.now() - silence)}
        parts.log.warn(message)
        told, mark = accepted, set_marks(_TOLD, [('"accepted"', str(accepted))])
        parts.commits.add_event("pipeline.quiet", detail, *mark)
