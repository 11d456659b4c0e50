"""What a route is. The app, its guard and the OpenAPI document all read these declarations.

Before a view runs, the request's Host, Origin, credential, content type and size have passed.
A `PipoError` that it raises becomes the status for its code. `exchange` reads and answers.
"""

from collections.abc import Awaitable, Callable, Mapping
from typing import Literal

import attrs
from hypercorn.typing import ASGIFramework
from quart.typing import ResponseReturnValue

from pipo_runner.operations.arguments import Nothing

__all__ = ["JSON", "Credential", "Method", "Mount", "Route", "View"]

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
    name: str | None = None  # for generated clients; otherwise made of the method and the path
    credential: Credential = "owner"
    # Whether the headers, by lower-case name, hold another credential that will do here.
    also_admits: Callable[[Mapping[str, str]], Awaitable[bool]] | None = None
    arguments: type = Nothing  # an attrs class: the path's parameters, and the query or the body
    result: type | tuple[type, ...] | None = None  # a TypedDict, or several whose keys it joins
    takes: str = JSON  # the type of a POST's body. Any other is safe only with no credential
    media_type: str = JSON
    status: int = 200  # of a success
    other_statuses: tuple[int, ...] = ()  # that also come with the result, not with an error
    while_starting: bool = False  # it answers before the engine is ready
    stirs: bool = True  # the owner's call starts the engine's idle time again
    is_documented: bool = True  # in OpenAPI


@attrs.frozen(kw_only=True)
class Mount:
    """A path at which another ASGI app takes POSTs of JSON, with credentials of its own.

    The owner's count for nothing there, so a page on any port of this machine may call it.
    """

    path: str
    most_bytes: int
    # The app that answers the sender of these headers. Raises `PipoError` for a stranger.
    admit: Callable[[Mapping[str, str]], Awaitable[ASGIFramework]]
