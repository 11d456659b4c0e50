"""When a cron expression fires, in its time zone. Pure: the time is handed in.

Where the clocks change, a fixed time of day fires once: after the gap if it is left out, and the
first time if it comes twice. An expression with `*` for its hour or minute follows real time.
"""

from bisect import bisect_right
from datetime import UTC, datetime

from cronsim import CronSim

from pipo_connectors.timing import Timed, cron_for_cronsim, timing_problems, zone_named
from pipo_lang.errors import PipoError

__all__ = ["Timetable"]


class Timetable:
    def __init__(self, settings: Timed) -> None:
        """Raises `PipoError` for a template that has rendered to something wrong."""
        for problem in timing_problems(settings, is_rendered=True):
            raise PipoError("invalid_input", problem.message, hint=problem.hint)
        assert settings.cron
        self._cron = cron_for_cronsim(settings.cron)
        self._zone = zone_named(settings.timezone or "UTC") or UTC

    def next_after(self, ms: float) -> int:
        """The first tick that is later than this time."""
        ticks = CronSim(self._cron, datetime.fromtimestamp(ms // 1000, self._zone))
        # In the second pass of a repeated hour, cronsim may name a time in the first.
        return next(at for tick in ticks if (at := int(tick.timestamp()) * 1000) > ms)

    def latest_by(self, ms: int, *, since: int) -> int:
        """The last tick up to this time. `since` is a tick, and no later."""
        # By halving, because a runner may have been stopped for a million ticks.
        return since + bisect_right(range(since, ms), ms, key=self.next_after)
