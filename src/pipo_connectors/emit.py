"""The `emit` tap. It only adds an event, which is committed with its step."""

from collections.abc import Iterator
from typing import Annotated, Any

import attrs

from pipo_connectors.event_types import OWN_PREFIXES
from pipo_connectors.failures import StepError
from pipo_connectors.manifest import Note, TapManifest
from pipo_lang.model.catalog import Problem
from pipo_lang.values import Value, as_text
from pipo_lang.wording import quoted

__all__ = ["EMIT"]

_LONGEST = 200
_HINT = "use a short name of your own, such as order.flagged, and put the rest in detail"


@attrs.frozen(kw_only=True)
class EmitSettings:
    """Add an event of your own to the packet's trail."""

    event: Annotated[str, "The event's type."]
    detail: Annotated[Any, "What the event holds."] = None


def _mistake(type: str) -> str | None:
    if not type.strip():
        return "the event's type is empty"
    if type == "log" or type.startswith(OWN_PREFIXES):
        own = "log" if type == "log" else f"{type.partition('.')[0]}.*"
        return f"events of the type {quoted(own)} are Pipo's own"
    if len(type) > _LONGEST or not type.isprintable():
        return f"an event's type is one line of at most {_LONGEST} characters"
    return None


def _problems(settings: EmitSettings) -> Iterator[Problem]:
    opening, slot, _ = settings.event.partition("${")
    if mistake := _mistake(opening + slot):
        yield Problem(code="P002", message=mistake, hint=_HINT, path=("event",))


def _event(settings: dict[str, Value], data: Value) -> Note:
    type = "" if settings.get("event") is None else as_text(settings["event"])
    if mistake := _mistake(type):
        raise StepError("breach", mistake, hint=_HINT)
    return Note(type, settings.get("detail"))


EMIT = TapManifest(
    settings=EmitSettings, starter={"event": "<id>"}, problems=_problems, note=_event
)
