"""What a route is. The app, its guard and the OpenAPI document all read these declarations.

Before a view runs, the request's Host, Origin, credential, content type and size have passed.
A `PipoError` that it raises becomes the status for its code. `exchange` reads and answers.
"""

from collections.abc import Awaitable, Callable
from typing import Literal

import attrs
from quart.typing import ResponseReturnValue

from pipo_runner.operations.arguments import Nothing

__all__ = ["JSON", "Credential", "Method", "Route", "View"]

JSON = "application/json"

Method = Literal["GET", "POST"]
Credential = Literal["owner", "none"]
View = Callable[..., Awaitable[ResponseReturnValue]]  # takes the path's parameters by name


@attrs.frozen(kw_only=True)
class Route:
    method: Method
    path: str  # in full, such as /api/pipelines/<name>
    view: View
    summary: str
    credential: Credential = "owner"
    arguments: type = Nothing  # an attrs class: the path's parameters, and the query or the body
    result: type | None = None  # a TypedDict, if the answer is JSON
    media_type: str = JSON
    status: int = 200  # of a success
    while_starting: bool = False  # it answers before the engine is ready
    stirs: bool = True  # the owner's call starts the engine's idle time again
