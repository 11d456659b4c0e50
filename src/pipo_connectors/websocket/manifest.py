"""The `websocket` input."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import attrs

from pipo_connectors.manifest import Grant, Manifest
from pipo_connectors.setting_types import Headers
from pipo_connectors.websocket.addresses import address_of
from pipo_lang.model.catalog import Problem
from pipo_lang.model.fields import Size
from pipo_lang.values import as_text
from pipo_lang.wording import quoted

__all__ = ["WEBSOCKET", "WebSocketSettings", "websocket_problems"]

_HEADER_NAME = re.compile(
    r"(?!(host|upgrade|connection|content-length|transfer-encoding)$)[a-z0-9!#$%&'*+.^_`|~-]+",
    re.IGNORECASE | re.ASCII,
)


@attrs.frozen(kw_only=True)
class WebSocketSettings:
    """Stay connected to a WebSocket and send each message. A crash or a reconnect can lose some."""

    url: Annotated[str, "A ws or wss URL."]
    headers: Headers = attrs.Factory(dict)
    send: Annotated[
        Any,
        "Sent on each connect: text as it is, anything else as JSON. A list is several messages.",
    ] = None
    parse: Annotated[
        Literal["auto", "json", "text"], "How a message is read. `auto` is JSON if it parses."
    ] = "auto"
    max_message: Annotated[Size, "The largest message."] = "4MiB"


def websocket_problems(
    settings: WebSocketSettings, *, is_rendered: bool = False
) -> Iterator[Problem]:
    url = settings.url
    is_open = "${" in url and not is_rendered
    if not (url.lower().startswith(("ws://", "wss://", "${")) if is_open else address_of(url)):
        yield Problem(
            code="P002",
            message="'url' is not a ws or wss URL",
            hint="write it as wss://stream.example.com/path",
            path=("url",),
        )
    for name, value in settings.headers.items():
        is_broken = is_rendered and not as_text(value).strip().isprintable()
        if is_broken or not _HEADER_NAME.fullmatch(name):
            yield Problem(
                code="P002",
                message=f"the header {quoted(name)} cannot be sent",
                hint="write one line of text, and leave Host and Upgrade to the handshake",
                path=("headers", name),
            )


WEBSOCKET = Manifest(
    settings=WebSocketSettings,
    starter={"url": "wss://example.invalid/<id>"},
    problems=websocket_problems,
    grants=lambda settings: [Grant("connect", settings.url)],
    implementation="pipo_connectors.websocket.input:WebSocket",
)
