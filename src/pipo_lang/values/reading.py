"""The JSON reader. Whatever it accepts can be stored, logged and written again.

Every packet comes through here, so msgspec does the work, and repairs and diagnoses run
only after it has refused the text.
"""

import codecs
import math
import re
from itertools import accumulate

import msgspec

from pipo_lang.values.kinds import JsonError, Value
from pipo_lang.values.numbers import MAX_DIGITS, MAX_EXACT
from pipo_lang.values.strings import well_formed

__all__ = ["MAX_DEPTH", "read_json", "read_stored_json", "require_few_containers"]

MAX_DEPTH = 200
MAX_CONTAINERS = 1_000_000

_HIGH, _LOW = rb"[dD][89abAB][0-9a-fA-F]{2}", rb"[dD][c-fC-F][0-9a-fA-F]{2}"
_LONE_SURROGATE = re.compile(rb"\\u(?:%b(?!\\u%b)|(?<!\\u%b\\u)%b)" % (_HIGH, _LOW, _HIGH, _LOW))
_NOT_STRUCTURE = bytes(byte for byte in range(256) if byte not in b'[]{}"')
_AS_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")  # +1 and -1 as signed bytes


def _read_float(text: str) -> int | float:
    number = float(text)
    if len(text) > MAX_DIGITS or math.isinf(number):
        raise ValueError("number out of range")
    return int(number) if number.is_integer() and abs(number) <= MAX_EXACT else number


_decode = msgspec.json.Decoder(float_hook=_read_float).decode


def read_json(text: bytes | str) -> Value:
    """Read JSON that came from outside, or raise `JsonError`.

    A leading BOM is skipped and a lone surrogate becomes U+FFFD. Bytes must be UTF-8.
    """
    if len(text) > 2 * MAX_CONTAINERS:
        require_few_containers(text)
    try:
        value = _decode(text)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        text = _repaired(text)
        value = read_stored_json(text)
    if len(text) > 2 * MAX_DEPTH and _is_too_deep(text):
        raise _too_deep()
    return value


def require_few_containers(text: bytes | str) -> None:
    """Two bytes of brackets become some 60 of memory."""
    if _steps(text, beyond=MAX_CONTAINERS).count(1) > MAX_CONTAINERS:
        raise JsonError(
            f"the JSON holds more than {MAX_CONTAINERS:,} lists and objects",
            hint="send it in several parts",
        )


def read_stored_json(text: bytes | str) -> Value:
    """Read what `write_json` wrote. A step may have nested it deeper than an input may."""
    try:
        return _decode(text)
    except RecursionError:
        raise _too_deep() from None
    except msgspec.ValidationError:
        raise JsonError(
            f"a number in the JSON is too large or has more than {MAX_DIGITS} digits",
            hint="send it as a string",
        ) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise _malformed(text, str(error)) from None


def _repaired(text: bytes | str) -> bytes:
    encoded = well_formed(text).encode() if isinstance(text, str) else bytes(text)
    encoded = encoded.removeprefix(codecs.BOM_UTF8)
    if b"\0" in encoded:
        return encoded  # never valid JSON, which is what frees NUL for the use below
    # Hide escaped backslashes, so that each backslash left begins an escape.
    repaired = _LONE_SURROGATE.sub(rb"\\ufffd", encoded.replace(b"\\\\", b"\0"))
    return repaired.replace(b"\0", b"\\\\")


def _steps(text: bytes | str, *, beyond: int) -> bytes:
    """JSON's brackets as +1 and -1, or none if too few open to go `beyond` a limit.

    No Python code runs for each value.
    """
    encoded = well_formed(text).encode() if isinstance(text, str) else bytes(text)
    marks = encoded.translate(_AS_STEPS, _NOT_STRUCTURE)
    if marks.count(1) <= beyond:
        return b""
    if b"\\" in encoded:
        unescaped = encoded.replace(b"\\\\", b"").replace(b'\\"', b"")
        marks = unescaped.translate(_AS_STEPS, _NOT_STRUCTURE)
    # Dropping two adjacent quotes moves no bracket into or out of a string.
    return b"".join(marks.replace(b'""', b"").split(b'"')[::2])


def _is_too_deep(text: bytes | str) -> bool:
    steps = _steps(text, beyond=MAX_DEPTH)
    above_the_leaves = memoryview(steps.replace(b"\x01\xff", b"")).cast("b")
    return 1 + max(accumulate(above_the_leaves, initial=0)) > MAX_DEPTH


def _too_deep() -> JsonError:
    return JsonError(
        f"the JSON is nested more than {MAX_DEPTH} levels deep", hint="send a flatter value"
    )


def _malformed(text: bytes | str, cause: str) -> JsonError:
    if not text.strip():
        return JsonError("the JSON is empty", hint="send a value, such as {}")
    if "utf-8" in cause.lower():
        return JsonError("the JSON is not valid UTF-8", hint="encode it as UTF-8")
    if "truncated" in cause:
        return JsonError("the JSON ends too soon", hint="close every string, list and object")
    position = re.search(r"\(byte (\d+)\)", cause)
    encoded = text.encode() if isinstance(text, str) else text
    if position and encoded.startswith((b"NaN", b"Infinity"), int(position[1])):
        return JsonError(
            f"JSON has no NaN or Infinity {position[0]}", hint="send null or a string instead"
        )
    return JsonError(
        f"invalid JSON: {cause.removeprefix('JSON is malformed: ')}",
        hint="put keys and strings in double quotes, and leave out comments and trailing commas",
    )
