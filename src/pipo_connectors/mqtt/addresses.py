"""Take a broker's URL apart."""

import re
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

__all__ = ["Address", "address_of"]

_USUAL_PORTS = {"mqtt": 1883, "mqtts": 8883}
_HOST = re.compile(r"[a-z0-9._:-]+")


class Address(NamedTuple):
    scheme: str
    host: str
    port: int
    username: str | None
    password: str | None

    @property
    def origin(self) -> str:
        """All that is ever shown of it."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}:{self.port}"


def address_of(url: str) -> Address | None:
    """None unless it is an mqtt or mqtts URL with nothing after its port."""
    try:
        parts = urlsplit(url.strip())
        usual, host = _USUAL_PORTS[parts.scheme], (parts.hostname or "").encode("idna").decode()
        port = usual if parts.port is None else parts.port
    except (KeyError, ValueError):
        return None
    if parts.path.strip("/") or parts.query or parts.fragment:
        return None
    if not (port and _HOST.fullmatch(host)):
        return None
    username, password = (each and unquote(each) for each in (parts.username, parts.password))
    return Address(parts.scheme, host, port, username, password)
