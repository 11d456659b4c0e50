"""Read a time that a caller gives: as a number, a date, or a time ago."""

import re
import time
from datetime import UTC, datetime

from pipo_lang.errors import PipoError
from pipo_lang.values import duration_ms

__all__ = ["MOMENT", "epoch_ms"]

_NUMBER = "[0-9]{1,15}"
_AGO = r"[0-9]{1,9}(\.[0-9]+)?(ms|s|m|h|d)"
_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9:.]+(Z|[+-][0-9:]+)?)?"
MOMENT = f"^({_NUMBER}|{_AGO}|{_DATE})$"

_LATEST = 2**48 - 1  # that a packet's id can hold


def epoch_ms(moment: int | str | None) -> int | None:
    """A date with no offset is in UTC."""
    if moment is None:
        return None
    if not isinstance(moment, str) or re.fullmatch(_NUMBER, moment):
        return min(int(moment), _LATEST)
    if re.fullmatch(_AGO, moment):
        return time.time_ns() // 1_000_000 - int(duration_ms(moment))
    try:
        date = datetime.fromisoformat(moment)
    except ValueError:
        hint = "write it like 2026-03-01 or 2026-03-01T14:30:00+01:00"
        raise PipoError("bad_request", f"there is no time {moment}", hint=hint) from None
    return round(date.replace(tzinfo=date.tzinfo or UTC).timestamp() * 1000)
