"""Run the OTLP export beside an engine. Unless `engine.otlp` is set, nothing more is imported."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio

from pipo_engine.engine import Engine

__all__ = ["exporting"]

_LAST_EXPORT_S = 2


@asynccontextmanager
async def exporting(engine: Engine) -> AsyncIterator[None]:
    """Leaving the block tries a last export, unless it is left by an exception."""
    if not (settings := engine.config.engine.otlp):
        yield
        return
    from pipo_engine.telemetry.otlp.exporter import Exporter

    exporter = Exporter(engine, settings)
    try:
        async with trio.open_nursery() as nursery:
            await nursery.start(exporter.run)
            yield
            nursery.cancel_scope.cancel()
        with trio.move_on_after(_LAST_EXPORT_S):
            await exporter.flush()
    finally:
        await exporter.aclose()
