"""Which URLs can be called at all, and which of them a grant covers."""

import re
from collections.abc import Sequence

import httpx

__all__ = ["Origins", "origin_of", "web_url"]

_USUAL_PORTS = {"http": "80", "https": "443"}
_TARGET = re.compile(
    r"(?P<scheme>[a-z*]+)://([^/?#]*@)?(?P<host>\[[^/?#]*\]|[^/?#:]*)(:(?P<port>[^/?#]*))?"
)
_ANY_LABEL = "0any0label0"  # stands in for `*` while a host is normalised


def web_url(text: str, *, base: httpx.URL | None = None) -> httpx.URL | None:
    """None unless it is a well-formed http or https URL."""
    try:
        url = base.join(text) if base else httpx.URL(text.strip())
    except (httpx.InvalidURL, ValueError):
        return None
    # The resolver would take port 65616 for port 80.
    is_sound = url.scheme in _USUAL_PORTS and url.raw_host and 0 < (url.port or 1) < 65536
    return url if is_sound else None


def origin_of(url: httpx.URL) -> str:
    port = "" if url.port is None or str(url.port) == _USUAL_PORTS[url.scheme] else f":{url.port}"
    host = url.raw_host.decode()
    return f"{url.scheme}://[{host}]{port}" if ":" in host else f"{url.scheme}://{host}{port}"


class Origins:
    """Each target is an origin or a whole URL. `*` is part of one label; "" is any origin."""

    def __init__(self, targets: Sequence[str]) -> None:
        self._pattern = re.compile("|".join(filter(None, map(_pattern_of, targets))))

    def __contains__(self, origin: str) -> bool:
        return bool(self._pattern.fullmatch(origin))


def _pattern_of(target: str) -> str | None:
    if not target:
        return ".+"
    parts = _TARGET.match(target.strip().lower())
    named = parts and web_url("http://" + parts["host"].replace("*", _ANY_LABEL))
    if not (parts and named):
        return None
    host = origin_of(named).removeprefix("http://").replace(_ANY_LABEL, "*")
    pattern = _wild(f"{parts['scheme']}://{host}")
    port = (parts["port"] or "").lstrip("0")
    if "*" in port:
        return f"{pattern}(:{_wild(port)})?"
    return (
        pattern if port in ("", _USUAL_PORTS.get(parts["scheme"])) else pattern + _wild(f":{port}")
    )


def _wild(text: str) -> str:
    return "[a-z0-9-]*".join(map(re.escape, re.split(r"\*+", text)))
