"""Take a reading of every metric. That neither holds the engine awake nor waits for a runner."""

from pipo_engine.engine import Engine
from pipo_engine.telemetry.metrics import Facts, Reading, readings_of
from pipo_engine.views.survey import Survey

__all__ = ["TraceTally", "gather"]


class TraceTally:
    """What has become of an engine's traces."""

    def __init__(self, engine: Engine) -> None:
        self.outcomes = {"exported": 0, "refused": 0, "unreadable": 0}
        self.skipped_events = 0


async def gather(engine: Engine) -> list[Reading]:
    statuses = await engine.part(Survey).statuses()
    otlp, tally = engine.config.engine.otlp, engine.part(TraceTally)
    is_tracing = otlp is not None and "traces" in otlp.signals
    facts = Facts(
        pipelines=statuses["pipelines"],
        agent_budget=statuses["agent_budget"],
        version=engine.version,
        started_at=engine.presence.started_at,
        traces=tally.outcomes if is_tracing else {},
        skipped_events=tally.skipped_events if is_tracing else None,
    )
    return readings_of(facts)
