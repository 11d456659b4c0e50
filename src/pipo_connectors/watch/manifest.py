"""The settings of the `watch` input."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal

import attrs

from pipo_connectors.manifest import Grant, Manifest
from pipo_connectors.setting_types import Delimiter, Text
from pipo_lang.model.catalog import Problem
from pipo_lang.model.fields import PATH, Duration, Size
from pipo_lang.templates import blank_slots

__all__ = ["WATCH", "WatchSettings", "split_glob"]


@attrs.frozen(kw_only=True)
class WatchSettings:
    """Send a packet when a file appears, changes or goes, or one for each of its rows."""

    path: Annotated[str, "A file, a folder or a glob, relative to the pipeline file.", PATH]
    events: Annotated[
        list[Literal["create", "change", "delete"]], "What counts. Default: `create` and `change`."
    ] = attrs.Factory(list)
    read: Annotated[
        Literal["path", "content", "rows"],
        "`content` adds the file's text. `rows` sends each row of a CSV or JSON Lines file.",
    ] = "path"
    settle: Annotated[Duration, "How long a file must stay unchanged before it is sent."] = "1s"
    backfill: Annotated[bool, "Whether a first start sends the files that are there."] = False
    max_size: Annotated[
        Size | None, "The largest file. Default: 1 MiB for `content`, otherwise no limit."
    ] = None
    encoding: Annotated[Text | None, "The encoding of the files."] = None
    delimiter: Annotated[Delimiter | None, "What separates CSV cells."] = None
    header: Annotated[Text | None, "The name of a CSV table's first column."] = None


def split_glob(path: str) -> tuple[str, str] | None:
    """The fixed leading folder and the glob below it. None for a path that may name a file."""
    literal = blank_slots(path)
    if wildcard := re.search(r"[*?\[{]", literal):
        cut = literal.rfind("/", 0, wildcard.start()) + 1
        return path[:cut] or "./", path[cut:]
    return (path, "**") if path.endswith("/") else None


def _grants(settings: WatchSettings) -> list[Grant]:
    if glob := split_glob(settings.path):
        return [Grant("read", glob[0], whole=False)]
    # Only the disk can tell whether a plain path is a file or a folder.
    return [Grant("read", settings.path), Grant("read", f"{settings.path or '.'}/", whole=False)]


def _problems(settings: WatchSettings) -> Iterator[Problem]:
    if settings.read == "rows" and "delete" in settings.events:
        yield Problem(
            code="P002",
            message="a deleted file has no rows to read",
            hint="remove delete from events, or watch for it with a second input",
            path=("events",),
        )
    for name in ("delimiter", "header"):
        if getattr(settings, name) and settings.read != "rows":
            yield Problem(
                code="P002",
                message=f"'{name}' only applies to rows",
                hint="add read: rows, or remove it",
                path=(name,),
                at="key",
            )


WATCH = Manifest(
    settings=WatchSettings,
    starter={"path": "./inbox"},
    problems=_problems,
    grants=_grants,
    implementation="pipo_connectors.watch.input:WatchInput",
    sample={
        "event": "create",
        "path": "/srv/inbox/report.csv",
        "name": "report.csv",
        "size": 2048,
        "mtime": "2026-01-01T00:00:00.000Z",
    },
)
