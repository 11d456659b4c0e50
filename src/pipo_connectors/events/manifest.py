"""The `events` input."""

from typing import Annotated

import attrs

from pipo_connectors.manifest import Grant, Manifest
from pipo_connectors.setting_types import Text
from pipo_lang.model.fields import Limits, PipelineName

__all__ = ["EVENTS"]


@attrs.frozen(kw_only=True)
class EventsSettings:
    """Send the events in other pipelines' journals, each once. A first start begins at the end."""

    pipelines: Annotated[
        list[PipelineName] | None,
        "Whose events. Default: every other pipeline of the home.",
        Limits(minItems=1, uniqueItems=True),
    ] = None
    types: Annotated[
        list[Text] | None,
        "Which events, as `pipeline.stall` or `pipeline.*`. Default: those that mean trouble.",
        Limits(minItems=1, maxItems=100, uniqueItems=True),
    ] = None


EVENTS = Manifest(
    settings=EventsSettings,
    grants=lambda settings: [Grant("follow", name) for name in settings.pipelines or [""]],
)
