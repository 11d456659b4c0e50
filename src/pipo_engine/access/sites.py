"""The Host and Origin rules, which keep other sites' pages away from the engine. Pure."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from pipo_lang.errors import PipoError

__all__ = ["LOOPBACK", "OwnSites", "is_proxied"]

LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_LOCAL_ORIGINS = {f"{scheme}://{host}" for scheme in ("http", "https") for host in LOOPBACK}
_OF_A_PROXY = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_USUAL_PORTS = {"http": 80, "https": 443}
_PORT = re.compile(r":[0-9]{1,5}\Z")


class OwnSites:
    def __init__(self, *, port: int | None, public_url: str | None) -> None:
        self._hosts = set(LOOPBACK)
        self._origins = {_origin("http", host, port) for host in LOOPBACK}
        self._local_origin = _origin("http", LOOPBACK[0], port)
        self.public_origin: str | None = None
        if public_url:
            scheme, host, public_port = _parts_of(public_url)
            self.public_origin = _origin(scheme, host, public_port)
            self._hosts.add(host)
            self._origins.add(self.public_origin)

    def origin_of(self, headers: Mapping[str, str]) -> str:
        """The engine's address as the sender knows it, for a request that has passed `require`."""
        host, public = headers.get("host", "").lower(), self.public_origin
        is_local = _PORT.sub("", host) in (*LOOPBACK, "")
        # A proxy may have put its target in the Host header.
        if public and (not is_local or is_proxied(headers) or public.endswith(f"//{host}")):
            return public
        return f"http://{host}" if host else self._local_origin

    def is_own(self, origin: str) -> bool:
        return origin.lower() in self._origins

    def require(self, headers: Mapping[str, str], *, from_any_local_port: bool = False) -> None:
        # A site can point its own name at this machine, but the browser still sends that name.
        # The port proves nothing, and tunnels and proxies change it.
        if (host := headers.get("host")) and _PORT.sub("", host.lower()) not in self._hosts:
            raise PipoError(
                "forbidden",
                "the request's Host is not this engine",
                hint="use 127.0.0.1 or localhost, or put the address in engine.public_url",
            )
        origin = headers.get("origin")
        if origin is None or self.is_own(origin):
            return
        if not (from_any_local_port and _PORT.sub("", origin.lower()) in _LOCAL_ORIGINS):
            raise PipoError(
                "forbidden",
                "the request came from a web page on another site",
                hint="if that is the engine's own address, put it in engine.public_url",
            )


def is_proxied(headers: Mapping[str, str]) -> bool:
    return any(name in headers for name in _OF_A_PROXY)


def _parts_of(url: str) -> tuple[str, str, int | None]:
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        host, port = "", None
    if not host:
        hint = "write an origin such as https://pipo.example.com in config.yaml"
        raise PipoError("config", "engine.public_url has no valid host and port", hint=hint)
    return parts.scheme, f"[{host}]" if ":" in host else host, port


def _origin(scheme: str, host: str, port: int | None) -> str:
    """As a browser writes it."""
    return f"{scheme}://{host}" + ("" if port in (None, _USUAL_PORTS[scheme]) else f":{port}")
