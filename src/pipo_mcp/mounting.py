"""What this package adds to an engine. Importing it loads neither the SDK nor the web framework."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from pipo_engine.engine import Engine
from pipo_engine.extension import Extension
from pipo_mcp.access.static_tokens import StaticTokens
from pipo_runner.operations.handling import Handler

if TYPE_CHECKING:
    from pipo_engine.web.routes import Mount

__all__ = ["FOR_AGENTS"]


def _handlers_for(engine: Engine) -> Mapping[str, Handler]:
    engine.part(StaticTokens)
    return {}


def _mounts(engine: Engine) -> Sequence["Mount"]:
    from pipo_mcp.access.door import mounts

    return mounts(engine)


FOR_AGENTS = Extension(handlers_for=_handlers_for, mounts=_mounts)
