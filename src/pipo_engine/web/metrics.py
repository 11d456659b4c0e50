"""/metrics and /healthz. Monitors call them for ever, so neither keeps the engine awake."""

from typing import Literal, TypedDict

from quart import Response

from pipo_engine.engine import Engine
from pipo_engine.telemetry.scrape_token import ScrapeToken
from pipo_engine.web.exchange import json_response
from pipo_engine.web.routes import Route

__all__ = ["routes"]

_EXPOSITION = "text/plain; version=0.0.4; charset=utf-8"


class Health(TypedDict):
    status: Literal["ok", "starting", "stopping"]


def routes(engine: Engine) -> list[Route]:
    async def metrics() -> Response:
        from pipo_engine.telemetry.gathering import gather
        from pipo_engine.telemetry.prometheus import as_text

        readings = await gather(engine)
        return Response(await engine.threads.run(as_text, readings), content_type=_EXPOSITION)

    async def health() -> Response:
        status = "stopping" if engine.ending else "ok" if engine.ready.is_set() else "starting"
        return json_response({"status": status}, 200 if status == "ok" else 503)

    return [
        Route(
            method="GET",
            path="/metrics",
            view=metrics,
            summary="Give the metrics in Prometheus's format. It also takes engine.metrics_token.",
            also_admits=engine.part(ScrapeToken).admits,
            media_type="text/plain",
            stirs=False,
        ),
        Route(
            method="GET",
            path="/healthz",
            view=health,
            summary="Say whether the engine is ready: 503 while it starts or stops.",
            credential="none",
            result=Health,
            other_statuses=(503,),
            while_starting=True,
            stirs=False,
        ),
    ]
