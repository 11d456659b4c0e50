"""What this package adds to an engine. Importing it loads neither the SDK nor the web framework."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pipo_engine.engine import Engine
from pipo_engine.extension import Extension
from pipo_mcp.access.handlers import handlers_for
from pipo_mcp.access.operations import OPERATIONS

if TYPE_CHECKING:
    from pipo_engine.web.routes import Mount, Route

__all__ = ["FOR_AGENTS"]


def _routes(engine: Engine) -> Sequence["Route"]:
    from pipo_mcp.access.routes import routes

    return routes(engine)


def _mounts(engine: Engine) -> Sequence["Mount"]:
    from pipo_mcp.access.door import mounts

    return mounts(engine)


FOR_AGENTS = Extension(
    operations=OPERATIONS, handlers_for=handlers_for, routes=_routes, mounts=_mounts
)
