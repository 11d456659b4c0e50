"""The calendar day in which a time falls, for a day that begins at a given hour. Pure."""

from datetime import date, datetime, time, timedelta
from typing import NamedTuple

__all__ = ["Day", "day_at"]


class Day(NamedTuple):
    start: int
    end: int


def day_at(now: int, zone: str | None, reset_at: str = "00:00") -> Day:
    """With no zone, the system's. A clock change makes a day longer or shorter, never two."""
    place = None
    if zone:  # the system's needs no library, and every `pipo status` would pay for the import
        import pendulum

        place = pendulum.timezone(zone)

    def start_of(day: date) -> int:
        return round(datetime.combine(day, time.fromisoformat(reset_at), place).timestamp() * 1000)

    today = datetime.fromtimestamp(now // 1000, place).date()
    starts = [start_of(today + timedelta(days)) for days in range(-2, 3)]
    return Day(max(at for at in starts if at <= now), min(at for at in starts if at > now))
