"""`cron` and `every`: when an input that keeps a timetable fires."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from typing import Annotated

import attrs

from pipo_lang.model.catalog import Problem
from pipo_lang.model.fields import Duration
from pipo_lang.values.times import exact_duration_ms
from pipo_lang.wording import quoted

__all__ = [
    "Timed",
    "cron_for_cronsim",
    "cron_mistake",
    "interval_problems",
    "timing_problems",
    "zone_named",
]

_FIELDS = {
    "minute": "0-59",
    "hour": "0-23",
    "day-of-month": "1-31",
    "month": "1-12 or JAN-DEC",
    "day-of-week": "0-7 or SUN-SAT",
}
# cronsim also reads L, # and nested steps, which are not part of the language.
_VALUE = r"([0-9]{1,9}|[A-Za-z]{3})"
_ITEM = rf"(\*|{_VALUE}(-{_VALUE})?)(/[0-9]{{1,9}})?"
_FIELD = rf"{_ITEM}(,{_ITEM})*"


@attrs.frozen(kw_only=True)
class Timed:
    cron: Annotated[str | None, "Five cron fields. Set this or `every`."] = None
    every: Annotated[Duration | None, "The interval. Set this or `cron`."] = None
    timezone: Annotated[str | None, "For `cron`, such as Europe/Berlin. Default: UTC."] = None


def timing_problems(settings: Timed, *, is_rendered: bool = False) -> Iterator[Problem]:
    cron, every, zone = settings.cron, settings.every, settings.timezone
    if (cron is None) == (every is None):
        yield Problem(
            code="P038",
            message="this input needs either 'cron' or 'every'" + (", not both" if every else ""),
            hint="write every: 10m, or cron: '0 3 * * *' for 03:00 UTC each day",
            at="key",
        )
    if cron is not None and (is_rendered or "${" not in cron) and (mistake := cron_mistake(cron)):
        yield Problem(
            code="P038",
            message=mistake,
            hint="write minute, hour, day, month and weekday, as in '*/15 9-17 * * MON-FRI'",
            path=("cron",),
        )
    if every is not None:
        yield from interval_problems(every)
    if zone is not None and cron is None and every is not None:
        yield Problem(
            code="P038",
            message="'timezone' has no effect on 'every'",
            hint="remove it, or write the times as 'cron'",
            path=("timezone",),
        )
    elif zone is not None and (is_rendered or "${" not in zone) and not zone_named(zone):
        yield Problem(
            code="P038",
            message=f"there is no time zone {quoted(zone)}",
            hint="write its IANA name, such as Europe/Berlin or America/New_York",
            path=("timezone",),
        )


def zone_named(name: str) -> tzinfo | None:
    if name == "UTC":
        return UTC
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None


def interval_problems(every: str) -> Iterator[Problem]:
    if exact_duration_ms(every) < 1:
        yield Problem(
            code="P002",
            message="'every' must be at least 1ms",
            hint="write an interval such as 30s",
            path=("every",),
        )


def cron_for_cronsim(cron: str) -> str:
    """cronsim reads SUN as 0, so it would take SAT-SUN for a range that runs backwards."""
    return re.sub(r"(?i)(?<!sun)(?<!\b0)-sun\b", "-7", cron)


def cron_mistake(cron: str) -> str | None:
    from cronsim import CronSim, CronSimError

    texts = cron_for_cronsim(cron).split()
    if len(texts) != len(_FIELDS):
        return f"a cron expression has 5 fields, and this has {len(texts)}"
    # Any date will do: cronsim looks 50 years ahead, and the calendar repeats after 28.
    start = datetime(2000, 1, 1, tzinfo=UTC)
    for index, (name, span) in enumerate(_FIELDS.items()):
        mistake = f"the cron {name} field takes *, {span}, a-b, /step and commas"
        if not re.fullmatch(_FIELD, texts[index]):
            return mistake
        try:
            CronSim("* " * index + texts[index] + " *" * (4 - index), start)
        except CronSimError:
            return mistake
    try:
        next(CronSim(" ".join(texts), start))
    except (CronSimError, StopIteration):
        return "this cron expression names a date that never comes"
    return None
