"""The `websocket` input."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

import attrs

from pipo_connectors.manifest import Grant, Manifest
from pipo_connectors.setting_types import Headers
from pipo_lang.model.catalog import Problem
from pipo_lang.model.fields import Size

__all__ = ["WEBSOCKET"]


@attrs.frozen(kw_only=True)
class WebSocketSettings:
    """Stay connected to a WebSocket and send each message. A crash or a reconnect can lose some."""

    url: Annotated[str, "A ws or wss URL."]
    headers: Headers = attrs.Factory(dict)
    send: Annotated[
        Any,
        "Sent on each connect: text as it is, anything else as JSON. A list is several messages.",
    ] = None
    parse: Annotated[Literal["json", "text"], "How a message is read."] = "json"
    max_message: Annotated[Size, "The largest message."] = "4MiB"


def _problems(settings: WebSocketSettings) -> Iterator[Problem]:
    if not settings.url.lower().startswith(("ws://", "wss://", "${")):
        yield Problem(
            code="P002",
            message="'url' must begin with wss:// or ws://",
            hint="write wss:// where the service's address has https://",
            path=("url",),
        )


WEBSOCKET = Manifest(
    settings=WebSocketSettings,
    problems=_problems,
    grants=lambda settings: [Grant("connect", settings.url)],
)
