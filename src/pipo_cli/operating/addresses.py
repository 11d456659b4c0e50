"""The full URLs at which a running pipeline's http inputs take requests."""

import re
from collections.abc import Iterator

from pipo_engine.presence import find_engine
from pipo_runner.home import Home

__all__ = ["input_lines", "needs_the_gateway"]

_BETWEEN = re.compile(r", (?=[A-Z]+ (?:http://|/in/))")
_ADDRESS = re.compile(r"([A-Z]+) (http://[^/]+)?(/in/.*)")


def input_lines(home: Home, inputs: str, *, public_url: str | None = None) -> Iterator[str]:
    """`inputs` is what a runner's status gives: routes, or else the names of connectors."""
    presence = find_engine(home)
    gateway = presence and presence.local_url
    for each in _BETWEEN.split(inputs):
        if not (address := _ADDRESS.fullmatch(each)):
            yield f"input: {each}"
            continue
        method, own, path = address.groups()
        if gateway:
            yield f"input: {method} {gateway}{path}"
        if gateway and public_url:
            yield f"input: {method} {public_url.rstrip('/')}{path} (public_url)"
        if own:
            yield f"input: {each}{' (its own port)' if gateway else ''}"
        elif not gateway:
            yield f"input: {each} (unreachable: it has no port, and no gateway is up)"


def needs_the_gateway(inputs: str) -> bool:
    address = _ADDRESS.match(inputs)
    return bool(address and not address[2])
