"""What a browser finds where a dashboard would be."""

from quart import Response

from pipo_engine.engine import Engine
from pipo_engine.web.routes import Route

__all__ = ["routes"]

_TEXT = """This is a Pipo engine. It has no dashboard yet.

If an MCP client sent you here, it is waiting for your consent. On the engine's machine, run:

    pipo mcp connect

If it lists several clients, yours has the id at the end of this page's address.
Agents connect to /mcp.

The REST API is under /api, and /api/openapi.json describes it.
Send the header `Authorization: Bearer <key>`, with the key from engine.key in the engine's home.
"""


def routes(engine: Engine) -> list[Route]:
    async def view() -> Response:
        return Response(_TEXT, mimetype="text/plain")

    return [
        Route(
            method="GET",
            path=path,
            view=view,
            summary="Point to the API.",
            credential="none",
            media_type="text/plain",
            while_starting=True,
        )
        for path in ("/", "/ui")
    ]
