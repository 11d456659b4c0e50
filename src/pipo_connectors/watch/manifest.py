"""The `watch` input."""

import re
from typing import Annotated, Literal

import attrs

from pipo_connectors.manifest import Grant, Manifest
from pipo_lang.templates import blank_slots

__all__ = ["WATCH"]


@attrs.frozen(kw_only=True)
class WatchSettings:
    """Send a packet when a file appears, changes or goes."""

    path: Annotated[str, "A file, a folder or a glob, relative to the pipeline file."]
    events: Annotated[
        list[Literal["create", "change", "delete"]], "What counts. Default: `create` and `change`."
    ] = attrs.Factory(list)
    read: Annotated[Literal["path", "content"], "`content` adds the file's text, up to 1 MiB."] = (
        "path"
    )


def _grants(settings: WatchSettings) -> list[Grant]:
    path, literal = settings.path, blank_slots(settings.path)
    if wildcard := re.search(r"[*?\[{]", literal):
        folder = path[: literal.rfind("/", 0, wildcard.start()) + 1]
        return [Grant("read", folder or "./", whole=False)]
    if path.endswith("/"):
        return [Grant("read", path, whole=False)]
    # Only the disk can tell whether a plain path is a file or a folder.
    return [Grant("read", path), Grant("read", f"{path or '.'}/", whole=False)]


WATCH = Manifest(
    settings=WatchSettings,
    grants=_grants,
    sample={
        "event": "create",
        "path": "/srv/inbox/report.csv",
        "name": "report.csv",
        "size": 2048,
        "mtime": "2026-01-01T00:00:00.000Z",
    },
)
