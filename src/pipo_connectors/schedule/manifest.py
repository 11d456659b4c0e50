"""The `schedule` input."""

from typing import Annotated, Any

import attrs

from pipo_connectors.manifest import Manifest
from pipo_connectors.timing import Timed, timing_problems

__all__ = ["SCHEDULE"]


@attrs.frozen(kw_only=True)
class ScheduleSettings(Timed):
    """Send a packet on a timetable. With `every`, the first comes one interval after the start."""

    payload: Annotated[Any, "Each packet's data. Default: an empty object."] = None


SCHEDULE = Manifest(settings=ScheduleSettings, problems=timing_problems)
