"""Say what PostgreSQL's refusals mean for a packet, and what to do about them."""

import re

from psycopg import pq
from psycopg.pq.abc import PGresult

from pipo_connectors.failures import FailureType, StepError

__all__ = ["refusal", "unreachable"]

_RETRY = "set on_error.retry to outlast this"
_LONGEST = 300  # a message may quote a whole value

# By SQLSTATE, or else by its class.
_BY_STATE: dict[str, tuple[FailureType, str]] = {
    "08": ("connection", _RETRY),
    "08P01": ("schema", "give one of `params` for each ? or $1 in the SQL"),
    "0A": ("schema", "a check or a lookup takes one read-only query"),
    "21": ("constraint", "a subquery gave several rows, or two packets have the same key"),
    "22": ("encode", "convert the value in a map, or change the column's type"),
    "22P05": (
        "encode",
        "PostgreSQL stores no NUL character, and none outside the database's encoding: "
        "remove it first, or store the text as base64",
    ),
    "23": ("constraint", "reject such packets with a validate rule"),
    "25": ("connection", _RETRY),
    "25006": ("schema", "checks and lookups cannot write"),
    "3F": ("schema", "create the schema first"),
    "40": ("timeout", f"another transaction was in the way; {_RETRY}"),
    "42": ("schema", "check the names, and that it is one query that only reads"),
    "42501": ("schema", "GRANT that privilege to the user in with.url"),
    "42P01": ("schema", "check its name and schema; `create: true` makes a missing table"),
    "42P10": ("schema", "the columns in `key` need a PRIMARY KEY or a UNIQUE index"),
    "42701": ("schema", "PostgreSQL keeps that name for itself: rename the field in a map"),
    "42704": ("schema", "check the names in `types`"),
    "53": ("io", "the server is short of resources; see its log"),
    "53100": ("disk_full", "free some space on the server's disk"),
    "54": ("encode", "store less of the packet"),
    "55P03": ("timeout", f"another program holds a lock; {_RETRY}"),
    "57": ("connection", _RETRY),
    "57014": ("timeout", "index the columns that it searches"),
    "58": ("io", "see the server's log"),
    "P0": ("constraint", "a trigger or a function refused it"),
}
# As during a failover, so it is an outage and no fault of the packets.
_READ_ONLY: tuple[FailureType, str] = ("connection", f"with.url must name the primary; {_RETRY}")
_ALSO = {"40P01": ("deadlock",)}
# libpq gives no SQLSTATE for a connection that it could not make.
_BY_WORDS = {
    "password authentication|no password|role .* (does not exist|is not permitted)": (
        "check the user and the password"
    ),
    "database .* does not exist": "check the database's name in with.url, or create it",
    "pg_hba.conf": "the server's pg_hba.conf must admit this user from this machine",
    "does not support SSL": "turn TLS on at the server, or add ?sslmode=disable on a safe network",
    "certificate": "check the host's name, or add ?sslrootcert=<the authority's PEM file>",
    "resolve|translate host": "check the host's name in with.url",
    "invalid .* value": "check the options in with.url",
    "too many|slots are reserved": "raise the server's max_connections",
}


def refusal(result: PGresult, *, writes: bool) -> StepError:
    def field(name: pq.DiagnosticField) -> str:
        return (result.error_field(name) or b"").decode(errors="replace")

    state = field(pq.DiagnosticField.SQLSTATE) or "08"
    failure, hint = _BY_STATE.get(state) or _BY_STATE.get(state[:2], ("schema", "see its log"))
    if writes and state == "25006":
        failure, hint = _READ_ONLY
    said = field(pq.DiagnosticField.MESSAGE_PRIMARY) or "the connection was lost"
    also = _ALSO.get(state, ())
    return StepError(failure, f"PostgreSQL: {said[:_LONGEST]}", hint=hint, also=also)


def unreachable(place: str, error: Exception) -> StepError:
    said = re.split(r"failed: (?:FATAL: +)?", str(error).partition("\n")[0])[-1][:_LONGEST]
    hints = (hint for words, hint in _BY_WORDS.items() if re.search(words, said))
    hint = next(hints, f"check the host and the port, and that the server runs; {_RETRY}")
    return StepError("connection", f"PostgreSQL at {place}: {said}", hint=hint)
