"""GET /events: the journals' events and the pipelines' states, as Server-Sent Events."""

from functools import partial

from quart import Response

from pipo_engine.access.guard import Guard
from pipo_engine.engine import Engine
from pipo_engine.events.feeds import feed_for
from pipo_engine.events.stream import stream_of
from pipo_engine.operations.events import Subscription
from pipo_engine.web.exchange import given_arguments, request_headers
from pipo_engine.web.routes import Route
from pipo_runner.operations.validation import checked_arguments

__all__ = ["routes"]

_MEDIA_TYPE = "text/event-stream"
_UNBUFFERED = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}  # by any proxy


def routes(engine: Engine) -> list[Route]:
    async def view() -> Response:
        headers, given = request_headers(), await given_arguments(Subscription)
        # A browser that reconnects repeats its first address, whose `after` is stale by then.
        if last_id := headers.get("last-event-id"):
            given["after"] = last_id
        feed = await feed_for(engine, checked_arguments(Subscription, given, asker="this route"))
        body = stream_of(engine, feed, partial(engine.part(Guard).caller_of, headers))
        response = Response(body, headers=_UNBUFFERED, mimetype=_MEDIA_TYPE)
        response.timeout = None
        return response

    return [
        Route(
            method="GET",
            path="/events",
            view=view,
            name="stream_events",
            summary="Stream events. The header Last-Event-ID takes the place of `after`.",
            arguments=Subscription,
            media_type=_MEDIA_TYPE,
        )
    ]
