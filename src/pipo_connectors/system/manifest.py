"""The `system` input."""

from typing import Annotated, Literal

import attrs

from pipo_connectors.manifest import Grant, Manifest
from pipo_connectors.timing import interval_problems
from pipo_lang.model.fields import Duration

__all__ = ["SYSTEM"]


@attrs.frozen(kw_only=True)
class SystemSettings:
    """Sample this machine's load and usage. A metric that it lacks is null."""

    every: Annotated[Duration, "The interval."]
    metrics: Annotated[
        list[Literal["cpu", "memory", "disk", "battery", "network"]], "What to read. Default: all."
    ] = attrs.Factory(list)


SYSTEM = Manifest(
    settings=SystemSettings,
    starter={"every": "1m"},
    problems=lambda settings: interval_problems(settings.every),
    grants=lambda settings: [Grant("host")],
    implementation="pipo_connectors.system.input:System",
    sample={
        "cpu": {"percent": 12.5, "cores": 4, "load": [0.52, 0.41, 0.33]},
        "memory": {"total": 8 << 30, "free": 6 << 30, "used": 2 << 30, "percent": 25},
        "disk": {"path": "/", "total": 80 << 30, "free": 48 << 30, "used": 32 << 30, "percent": 40},
        "battery": {"percent": 80, "status": "discharging"},
        "network": {"rx_bytes": 1_048_576, "tx_bytes": 524_288},
        "sampled_at": "2026-01-01T00:00:00.000Z",
    },
)
