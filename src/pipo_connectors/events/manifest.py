"""The `events` input."""

from typing import Annotated

import attrs

from pipo_connectors.manifest import Grant, Manifest
from pipo_connectors.setting_types import Text
from pipo_lang.model.fields import Limits, PipelineName

__all__ = ["EVENTS", "TROUBLE"]

TROUBLE = (
    *("packet.dead_lettered", "packet.escalated", "packet.blocked", "packet.held", "step.outage"),
    *("pipeline.stall", "pipeline.quiet", "pipeline.failed", "pipeline.input_failed"),
    "budget.warning",
)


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
    implementation="pipo_connectors.events.input:Events",
    sample={
        "pipeline": "orders",
        "seq": 412,
        "at": 1_767_225_600_000,
        "packet_id": "01KDVDNA00Q3Z8W5T2M7XRB4CF",
        "type": "packet.dead_lettered",
        "node": "enrich",
        "detail": {"code": "node.failed", "message": "the lookup timed out", "attempts": 4},
    },
)
