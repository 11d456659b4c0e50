"""Refuse the values that a column would take, but round or cut without a word.

What a type cannot read at all is left for the server to refuse.
"""

import re
import struct
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from functools import partial

from pipo_connectors.postgres.manifest import LONGEST_NAME
from pipo_lang.values import Value, as_text, iso_time

__all__ = ["Unfit", "fitter_for"]

Fit = Callable[[Value], Value]

_ROUND_FIRST = "round it first, or give the column a type that holds it"
_FRACTION = re.compile(r"[0-9]\.([0-9]*[1-9])0*(?![0-9.])")
_CLOCK = re.compile(r"[0-9]{1,2}:[0-9:.]+")
_ZONE = re.compile(r":[0-9.]+ ?(?:[AP]M\b ?)?+(?!(?:Z|UTC|GMT|[+-][0:]+)?\s*$)[+A-Z-]", re.I)
_OF_A_DAY = ("time", "timetz")
_YEAR = re.compile(r"[^:]*[0-9]{4}|[+-]?infinity", re.I)
_SPELLINGS = {
    "numeric": ((int, float), re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")),
    "bool": ((bool,), re.compile("true|false")),
}
# From 1973 on. A smaller number is more likely to count seconds.
_MILLISECONDS = range(10**11, 253_402_300_800_000)


class Unfit(Exception):
    def __init__(self, harm: str, value: Value, hint: str = _ROUND_FIRST) -> None:
        self.harm = f"{harm} {as_text(value)[:100]}"
        self.hint = hint


def fitter_for(base: str, modifier: int, *, may_be_guessed: bool) -> Fit | None:
    """It gives the value to send, or raises `Unfit`. None for a type that loses nothing."""
    match base:
        case "numeric" if modifier >= 0:
            # The scale is the low 11 bits, with a sign.
            fit: Fit = partial(_to_scale, (((modifier - 4) & 0x7FF) ^ 0x400) - 0x400)
        case "numeric" | "bool" if may_be_guessed:
            fit = partial(_as_written, _SPELLINGS[base])
        case "varchar" if modifier >= 0:
            fit = partial(_to_length, len, modifier - 4)
        case "name":
            fit = partial(_to_length, lambda text: len(text.encode()), LONGEST_NAME)
        case "money":
            fit = partial(_to_scale, 2)
        case "float4" | "float8":
            fit = partial(_to_float, base == "float4")
        case "date" | "time" | "timetz" | "timestamp" | "timestamptz":
            fit = partial(_to_time, base, 6 if modifier < 0 else modifier)
        case "interval":
            fit = partial(_to_time, base, min(modifier & 0xFFFF, 6))
        case _:
            return None

    def fit_all(value: Value) -> Value:
        if type(value) is list:
            return [fit_all(each) for each in value]
        return None if value is None else fit(value)

    return fit_all


def _exact(value: Value) -> Decimal | None:
    try:
        number = Decimal(as_text(value))
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def _to_scale(scale: int, value: Value) -> Value:
    if (type(value) is not int or scale < 0) and (number := _exact(value)):
        _, digits, exponent = number.as_tuple()
        lost = -int(exponent) - scale
        if lost > 0 and any(digits[-lost:]):
            raise Unfit("would round", value)
    return value


def _as_written(spelling: tuple[tuple[type, ...], re.Pattern[str]], value: Value) -> Value:
    """The first packet had a number here, which does not make the text "007" one."""
    own_types, text = spelling
    if type(value) not in own_types and not text.fullmatch(as_text(value)):
        raise Unfit("would change", value, "name the column's type in `types`")
    return value


def _to_length(length: Callable[[str], int], most: int, value: Value) -> Value:
    if length(as_text(value)) > most:
        raise Unfit("would cut", value, "shorten it first, or store it as text")
    return value


def _to_float(is_single: bool, value: Value) -> Value:
    if (type(value) is float and not is_single) or not (number := _exact(value)):
        return value
    held = float(number)
    shortest = repr(held)
    if is_single and abs(held) < 3.4e38:
        held = _single(held)
        shortest = next(t for n in range(1, 10) if _single(float(t := f"{held:.{n}g}")) == held)
    if number != Decimal(shortest):
        raise Unfit("would round", value)
    return value


def _single(number: float) -> float:
    return float(struct.unpack("f", struct.pack("f", number))[0])


def _to_time(base: str, digits: int, value: Value) -> Value:
    if type(value) in (int, float) and base.startswith("timestamp"):
        if type(value) is float or value not in _MILLISECONDS:
            hint = "a number must be whole milliseconds since 1970; send other times as ISO text"
            raise Unfit("cannot tell the time of", value, hint)
        value = iso_time(value)
    text = as_text(value)
    # The server would guess at 01/02/03, and read "now" anew for each attempt.
    if base != "interval" and not (_CLOCK.search if base in _OF_A_DAY else _YEAR.match)(text):
        raise Unfit("cannot tell the time of", value, "send it as ISO text")
    if base == "date":
        if (clock := _CLOCK.search(text)) and clock[0].strip("0:."):
            raise Unfit("would drop the time of", value, "send the date alone, or use timestamptz")
    elif (fraction := _FRACTION.search(text)) and len(fraction[1]) > digits:
        raise Unfit("would round", value, "shorten it first, as with iso(), or store it as text")
    elif base in ("timestamp", "time") and _ZONE.search(text):
        raise Unfit("would drop the zone of", value, "send it in UTC, or use timestamptz")
    return value
