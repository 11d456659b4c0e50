"""Give each dead letter a key that it shares with those that failed for the same reason.

The key leads the stored error, where SQLite can group by it with no help from Python.
It is a hash of the message, so it is taken off again before anyone is shown the error.
"""

import re
import zlib
from collections.abc import Mapping

from pipo_lang.values import Value, write_json

__all__ = ["pattern_of", "with_cause", "without_cause"]

_COMPARED = 500  # characters of a message
_QUOTED = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*"|`[^`]*`)(?!\w)""")
_ID_OR_NUMBER = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w.-]*\w|(?<![\w-])[\w-]*?\d[\w-]*")
_SEVERAL = re.compile(r"…(?:[.,:/+ ]{0,2}…)+")


def pattern_of(message: str) -> str:
    """The message with `…` for numbers, ids, addresses and quoted values."""
    if len(message) > _COMPARED:  # where the cut falls depends on the lengths of those values
        return pattern_of(message[:_COMPARED])[: _COMPARED // 4] + "…"
    # In a server's JSON answer, the quoted text is the reason itself.
    prose, brace, answer = message.partition('{"')
    return _SEVERAL.sub("…", _ID_OR_NUMBER.sub("…", _QUOTED.sub("…", prose) + brace + answer))


def with_cause(error: Mapping[str, Value]) -> dict[str, Value]:
    """The key has 8 digits for the step and the type of error, then 8 for its wording."""
    kind = [error.get(key) for key in ("node", "code", "type", "status")]
    wording = [pattern_of(error["message"]), error.get("rule"), error.get("where")]
    return {"cause": _digest(kind) + _digest(wording), **error}


def without_cause(error: Value) -> Value:
    return error and {key: value for key, value in error.items() if key != "cause"}


def _digest(value: Value) -> str:
    return f"{zlib.crc32(write_json(value).encode()):08x}"
