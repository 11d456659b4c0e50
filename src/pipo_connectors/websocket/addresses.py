"""Take a WebSocket's URL apart."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

__all__ = ["Address", "address_of"]

_USUAL_PORTS = {"ws": 80, "wss": 443}
_HOST = re.compile(r"[a-z0-9._:-]+")


class Address(NamedTuple):
    is_secure: bool
    host: str
    port: int
    authority: str  # for the Host header
    resource: str
    login: str | None  # user:password

    @property
    def origin(self) -> str:
        """All that is ever shown of it, since the rest may hold a token."""
        return f"{'wss' if self.is_secure else 'ws'}://{self.authority}"


def address_of(url: str) -> Address | None:
    """None unless it is a well-formed ws or wss URL."""
    try:
        parts = urlsplit(url.strip())
        usual, host = _USUAL_PORTS[parts.scheme], (parts.hostname or "").encode("idna").decode()
        port = usual if parts.port is None else parts.port
    except (KeyError, ValueError):
        return None
    if not (port and _HOST.fullmatch(host)):
        return None
    resource = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    return Address(
        is_secure=parts.scheme == "wss",
        host=host,
        port=port,
        authority=(f"[{host}]" if ":" in host else host) + ("" if port == usual else f":{port}"),
        resource=quote(resource, safe="!$%&'()*+,/:;=?@[]|"),
        login=unquote(f"{parts.username}:{parts.password or ''}") if "@" in parts.netloc else None,
    )
