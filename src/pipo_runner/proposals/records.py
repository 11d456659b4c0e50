"""A proposal as the journal keeps it and as a caller sees it."""

import shlex
from collections.abc import Callable
from typing import Any

from pipo_lang.errors import PipoError
from pipo_lang.values import Value

__all__ = ["BODY", "OPEN", "Record", "masked", "shown", "unknown"]

Record = dict[str, Any]  # the fields of `results.Proposal`, but for those that `shown` adds

OPEN = ("validated", "verified")
BODY = ("source", "diff", "problems", "diagnostics", "held_because", "decision", "verification")

# Pipo's own words, which a short secret must not garble.
_NAMES = frozenset(
    {"id", "pipeline", "author_kind", "state", "verify", "code", "severity", "outcome"}
    | {"packet_id", "unit", "started_at"}
)


def masked(value: Value, mask: Callable[[str], str]) -> Value:
    if isinstance(value, dict):
        return {key: item if key in _NAMES else masked(item, mask) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [masked(item, mask) for item in value]
    return mask(value) if isinstance(value, str) else value


def shown(record: Record, *, latest: int) -> Record:
    """Takes a summary or a whole record. `latest` is the version in force."""
    is_open, is_current = record["state"] in OPEN, record["base_version"] == latest
    answer = record | {"held_for_approval": is_open and is_current}
    if is_open and "source" in record:
        command = shlex.join(["pipo", "proposals", record["pipeline"], "apply", record["id"]])
        answer["hint"] = (
            f"it waits for a human, who can read it and then run `{command}`"
            if is_current
            else f"v{latest} has come into force since; propose the change again on that version"
        )
    return answer


def unknown(id: str) -> PipoError:
    hint = "list the proposals to see their ids; the oldest decided ones are not kept"
    return PipoError("not_found", f"there is no proposal {id}", hint=hint)
