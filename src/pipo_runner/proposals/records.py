"""A proposal as the journal keeps it and as a caller sees it."""

import shlex
from collections.abc import Callable
from typing import Any

from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.journal.ids import PacketIds
from pipo_runner.operations.arguments import Propose
from pipo_runner.operations.results import Problem
from pipo_runner.proposals.findings import Findings

__all__ = ["BODY", "OPEN", "Record", "drafted", "masked", "rejected", "shown", "stale", "unknown"]

Record = dict[str, Any]  # the fields of `results.Proposal`, but for those that `shown` adds

OPEN = ("validated", "verified")
BODY = ("source", "diff", "problems", "diagnostics", "held_because", "decision", "verification")

# Pipo's own words, which a short secret must not garble.
_NAMES = frozenset(
    {"id", "pipeline", "author_kind", "state", "verify", "code", "severity", "outcome"}
    | {"packet_id", "unit", "started_at"}
)


def drafted(
    args: Propose, findings: Findings, pipeline: str, *, verify: str | None, now: int
) -> Record:
    asked_for = args.hold_because or (None if args.apply else "its author asked for it to be held")
    return {
        "id": f"pr_{PacketIds(after=None).next(now)}",
        "pipeline": pipeline,
        "base_version": args.base_version,
        "author": args.by,
        "author_kind": args.by_kind,
        "reason": args.reason,
        "state": "validated",
        "changed_paths": findings.changed_paths,
        "added": findings.added,
        "removed": findings.removed,
        "verify": verify and verify.strip(),
        "applied_version": None,
        "decided_by": None,
        "created_at": now,
        "decided_at": None,
        "source": args.source,
        "diff": findings.diff,
        "problems": [],
        "diagnostics": findings.diagnostics,
        "held_because": [*findings.held_because, *filter(None, [asked_for])]
        if findings.plan
        else [],
        "decision": None,
        "verification": None,
    }


def rejected(record: Record, why: str | list[Problem], *, now: int) -> Record:
    if not isinstance(why, str):
        more = f", and {len(why) - 1} more" if len(why) > 1 else ""
        record, why = record | {"problems": why}, why[0]["message"] + more
    return record | {"state": "rejected", "decision": why, "decided_at": now}


def stale(base_version: int, latest: int) -> Problem:
    return Problem(
        code="stale_base",
        message=f"it is based on v{base_version}, and v{latest} is in force",
        hint=f"read v{latest}, and propose the change again on that version",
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
