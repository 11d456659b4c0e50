"""What a package above the engine adds to it. Whoever starts the engine hands this in."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import attrs

from pipo_runner.operations.handling import Handler
from pipo_runner.operations.table import Operation

if TYPE_CHECKING:
    from pipo_engine.engine import Engine
    from pipo_engine.web.routes import Mount, Route

__all__ = ["Extension"]


@attrs.frozen(kw_only=True)
class Extension:
    operations: Sequence[Operation] = ()
    # Called once, as the engine starts. A `PipoError` refuses the start.
    handlers_for: Callable[["Engine"], Mapping[str, Handler]] = lambda _: {}
    # These two are called only if there is a gateway.
    routes: Callable[["Engine"], Sequence["Route"]] = lambda _: ()
    mounts: Callable[["Engine"], Sequence["Mount"]] = lambda _: ()
