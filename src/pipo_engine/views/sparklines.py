"""The last quarter of an hour of every pipeline, in a few points each.

It is read from the journals, one after another, so it takes nothing from a runner or from a
status. A journal whose files have not changed is not opened.
"""

from contextlib import closing, suppress
from typing import NamedTuple

import trio

from pipo_engine.engine import Engine
from pipo_engine.operations import views
from pipo_engine.stamps import Stamp, journal_stamp
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.history.series import RANGES, series_from
from pipo_runner.history.view import History
from pipo_runner.live.waiting import now_ms

__all__ = ["Sparklines"]

_SPAN = RANGES["1h"]._replace(points=30)
_PATIENCE_S = 3
# A commit shows only some time after its write, so a stamp can be ahead of what was read.
_TRUSTED_MS = 60_000


class _Kept(NamedTuple):
    stamp: Stamp | None
    read_at: int
    samples: list[Value]


class Sparklines:
    """Get it with `engine.part(Sparklines)`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._turn = trio.Lock()
        self._kept: dict[str, _Kept] = {}

    async def of_all(self) -> views.Sparklines:
        """One that cannot be read is left out, and one that is late is as it last was."""
        with trio.move_on_after(_PATIENCE_S):
            async with self._turn:
                await self._engine.threads.run(self._read, abandon=True)
        now, lines = now_ms(), dict[str, views.Sparkline]()
        for name, kept in sorted(self._kept.copy().items()):
            series = series_from(kept.samples, _SPAN, now)
            lines[name] = {"accepted": series["accepted"], "dead_lettered": series["dead_lettered"]}
        return {"start": _SPAN.start(now), "step_ms": _SPAN.step, "pipelines": lines}

    def _read(self) -> None:
        home = self._engine.home
        names = home.pipeline_names()
        for name in self._kept.copy().keys() - names:
            self._kept.pop(name, None)
        for name in names:
            path, now = home.journal_of(name), now_ms()
            stamp, kept = journal_stamp(path), self._kept.get(name)
            if kept and stamp and kept.stamp == stamp and 0 <= now - kept.read_at < _TRUSTED_MS:
                continue
            with suppress(PipoError), closing(History(path, mask=str)) as history:
                self._kept[name] = _Kept(stamp, now, history.samples(_SPAN, now))
