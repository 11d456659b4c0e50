"""What the builder's child process is asked."""

from collections.abc import Mapping
from typing import Any

import attrs

from pipo_engine.builder.bounds import Bounds

__all__ = ["Job"]


@attrs.frozen
class Job:
    function: str  # module:name in `worker`; it is called with the bounds and the arguments
    bounds: Bounds
    arguments: Mapping[str, Any]
    patience_s: int = 20
