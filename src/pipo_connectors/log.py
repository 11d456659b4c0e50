"""The `log` tap. It only adds an event; the runner prints that once it is committed."""

from typing import Annotated, Literal

import attrs

from pipo_connectors.manifest import Note, TapManifest
from pipo_lang.values import Value, as_text, write_json

__all__ = ["LOG"]


@attrs.frozen(kw_only=True)
class LogSettings:
    """Write a line to the runner's log and to the packet's trail."""

    level: Annotated[Literal["debug", "info", "warn", "error"], "The line's level."] = "info"
    message: Annotated[str | None, "The text. Default: the data as JSON."] = None


def _log_event(settings: dict[str, Value], data: Value) -> Note:
    message = as_text(settings["message"]) if "message" in settings else write_json(data)
    return Note("log", {"level": settings.get("level", "info"), "message": message})


LOG = TapManifest(settings=LogSettings, starter={"level": "info"}, note=_log_event)
