"""Put the routes of every area into one app, behind one admission.

A package above the engine adds routes by passing its own `sources`, and mounts another ASGI
app by wrapping what `make_app` gives. `serve_app` takes the function that does either.
"""

import functools
from collections.abc import Callable, Sequence

from quart import Response, request
from quart_trio import QuartTrio

from pipo_engine.engine import Engine
from pipo_engine.web import api, auth, events, metrics, pointer
from pipo_engine.web.admission import Admission
from pipo_engine.web.errors import error_response
from pipo_engine.web.exchange import CALLER, json_response
from pipo_engine.web.openapi import document_of
from pipo_engine.web.routes import Route

__all__ = ["SOURCES", "make_app"]

SOURCES = (api.routes, auth.routes, events.routes, metrics.routes, pointer.routes)


def make_app(
    engine: Engine, sources: Sequence[Callable[[Engine], list[Route]]] = SOURCES
) -> Admission:
    declared = [route for source in sources for route in source(engine)]
    declared.append(_describing(declared, engine.version or "unknown"))
    routes = {f"{route.method} {route.path}": route for route in declared}
    assert len(routes) == len(declared)

    app = QuartTrio(__name__, static_folder=None)
    # Admission bounds bodies, and a stream lasts as long as its reader.
    app.config.update(MAX_CONTENT_LENGTH=None, RESPONSE_TIMEOUT=None)
    app.url_map.merge_slashes = False
    for endpoint, route in routes.items():
        app.add_url_rule(
            route.path,
            endpoint,
            route.view,
            methods=[route.method],
            provide_automatic_options=False,
        )

    @app.errorhandler(Exception)
    async def answer_error(error: Exception) -> Response:
        return error_response(engine, error, to_owner=CALLER in request.scope["extensions"])

    return Admission(engine, app, routes)


def _describing(routes: Sequence[Route], version: str) -> Route:
    document = functools.cache(lambda: document_of(routes, version=version))

    async def view() -> Response:
        return json_response(document())

    summary = "Describe this API."
    return Route(method="GET", path="/api/openapi.json", view=view, summary=summary, name="openapi")
