"""The `schedule` input."""

from typing import Annotated, Any, Literal

import attrs

from pipo_connectors.manifest import Manifest
from pipo_connectors.timing import Timed, timing_problems

__all__ = ["SCHEDULE"]


@attrs.frozen(kw_only=True)
class ScheduleSettings(Timed):
    """Send a packet on a timetable. With `every`, the first comes one interval after the start."""

    payload: Annotated[Any, "Each packet's data. Default: an empty object."] = None
    missed: Annotated[
        Literal["skip", "once"], "Ticks that were missed are skipped, or made up for by one packet."
    ] = "skip"


SCHEDULE = Manifest(
    settings=ScheduleSettings,
    starter={"every": "1m"},
    problems=timing_problems,
    implementation="pipo_connectors.schedule.input:Schedule",
)
