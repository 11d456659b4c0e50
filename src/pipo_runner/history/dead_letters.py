"""The dead letters by cause, and which of them a group holds.

A group's id says which causes it means, so it stays good whatever is added or removed:
`kind.wording` is one cause, and `kind-wording-…` is every cause of a kind but those.
"""

from contextlib import closing
from typing import Any

from pipo_runner.history.reading import Reader
from pipo_runner.history.showing import Screen
from pipo_runner.journal.causes import pattern_of

__all__ = ["bounds_of_group", "groups_of", "numbers_in_group"]

_MOST_GROUPS = 100
_MOST_WORDINGS = 12  # of one kind that get a group each


def groups_of(reader: Reader, screen: Screen) -> dict[str, Any]:
    rows, total, as_of, version = reader.ask(
        "dlq_groups", wordings=_MOST_WORDINGS, most=_MOST_GROUPS
    )
    groups = []
    for kind, wording, others, count, first_at, last_at, oldest_version, summary in rows:
        sample = screen.summary(summary)
        error = sample["error"] or {}
        but = sorted(others.split(",")) if others else []
        groups.append(
            {
                "id": f"{kind}.{wording}" if wording else "-".join([kind, *but]),
                "count": count,
                "node": error.get("node"),
                "pattern": pattern_of(error.get("message", "")) if wording else None,
                "first_at": first_at,
                "last_at": last_at,
                "oldest_version": oldest_version,
                "sample": sample,
            }
        )
    groups.sort(key=lambda group: (-group["count"], -group["last_at"], group["id"]))
    return {"groups": groups, "total": total, "as_of": as_of, "version": version}


def bounds_of_group(group: str | None) -> dict[str, object]:
    """The parameters of the SQL fragment `in_group`. None stands for all."""
    if group is None:
        return {"kind": None, "wordings": "", "is_one": False}
    return {"kind": group[:8], "wordings": group[8:], "is_one": "." in group}


def numbers_in_group(journal: str, group: str) -> list[int]:
    """Oldest first. On a connection of its own, since no other read should wait for this one."""
    with closing(Reader(journal)) as reader:
        return sorted(reader.ask("dead_numbers", **bounds_of_group(group))[0])
