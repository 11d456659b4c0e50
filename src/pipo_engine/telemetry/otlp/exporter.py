"""Send traces and metrics, each from a task of its own with one request at a time.

Nothing is queued. While the collector is away, one batch of traces waits and the rest stay in
the journals, and metrics are simply read again for the next try.
"""

import socket
import uuid
from collections.abc import Awaitable, Callable

import trio

from pipo_connectors.capabilities.web import Clients
from pipo_engine.engine import Engine
from pipo_engine.telemetry.gathering import TraceTally, gather
from pipo_engine.telemetry.otlp.attributes import Origin
from pipo_engine.telemetry.otlp.collector import Collector
from pipo_engine.telemetry.otlp.points import Points
from pipo_engine.telemetry.otlp.tracer import Tracer
from pipo_engine.telemetry.references import read_secrets
from pipo_lang.values import duration_ms
from pipo_runner.config.model import OtlpSettings
from pipo_runner.live.waiting import now_ms

__all__ = ["Exporter"]

_HEADER = "engine.otlp.headers."
_BETWEEN_BATCHES_S = 1
_BATCH_S = 0.1  # of reading: this is what bounds the cost to the gateway and the runners
_LAST_BATCH_S = 1
_AFTER_A_BUG_S = 60

Export = Callable[[], Awaitable[float]]  # gives the seconds until the next


class Exporter:
    def __init__(self, engine: Engine, settings: OtlpSettings) -> None:
        self._engine = engine
        self._settings = settings
        self._clients = Clients(environ=engine.environ)
        self._collector = Collector(
            settings.endpoint, clients=self._clients, read_headers=self._headers, log=engine.log
        )
        host = socket.gethostname()
        instance = uuid.uuid5(uuid.NAMESPACE_URL, ascii((host, engine.home.path)))
        origin = Origin(version=engine.version, host=host, instance=str(instance))
        self._points = Points(origin)
        self._tracer = Tracer(engine, origin, share=settings.sample)
        self._batch_s = _BATCH_S
        self._bugs: set[type] = set()
        exports = {"traces": self._export_traces, "metrics": self._export_metrics}
        self._exports = [export for name, export in exports.items() if name in settings.signals]

    async def run(self, *, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        """Started means that whatever settles from now on is traced."""

        async def repeat(export: Export) -> None:
            while True:  # noqa: ASYNC110
                await trio.sleep(await self._safely(export))

        if "traces" in self._settings.signals:
            await self._tracer.pass_over_the_past()
        task_status.started()
        await self._engine.ready.wait()
        async with trio.open_nursery() as nursery:
            for export in self._exports:
                nursery.start_soon(repeat, export)

    async def flush(self) -> None:
        """One more try of each signal, once `run` has been cancelled."""
        self._batch_s = _LAST_BATCH_S
        async with trio.open_nursery() as nursery:
            for export in self._exports:
                nursery.start_soon(self._safely, export)

    async def aclose(self) -> None:
        await self._clients.aclose()

    async def _export_traces(self) -> float:
        await self._tracer.fill(within_s=self._batch_s)
        if not (batch := self._tracer.batch).traces:
            return _BETWEEN_BATCHES_S
        sent = await self._collector.send("traces", batch.request.SerializeToString())
        if sent.retry_in_s is None:
            outcome = "exported" if sent.is_taken else "refused"
            self._engine.part(TraceTally).outcomes[outcome] += batch.traces
            batch.clear()
        return sent.retry_in_s or _BETWEEN_BATCHES_S

    async def _export_metrics(self) -> float:
        readings = await gather(self._engine)
        body = await self._engine.threads.run(self._points.request, readings, now_ms())
        sent = await self._collector.send("metrics", body)
        return max(sent.retry_in_s or 0, duration_ms(self._settings.interval) / 1000)

    async def _safely(self, export: Export) -> float:
        try:
            return await export()
        except Exception as error:  # noqa: BLE001 - telemetry must never take the engine down
            if type(error) not in self._bugs:
                self._bugs.add(type(error))
                self._engine.log.error(f"the OTLP export met a bug in Pipo: {error!r}")
            return _AFTER_A_BUG_S

    async def _headers(self) -> dict[str, str]:
        references = {_HEADER + name: each for name, each in self._settings.headers.items()}
        values = await read_secrets(self._engine, references)
        return {name.removeprefix(_HEADER): value for name, value in values.items()}
