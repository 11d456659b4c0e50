"""One spelling for each web address that a page names."""

import re
from urllib.parse import unquote

from pipo_connectors.capabilities.web.origins import origin_of, web_url
from pipo_connectors.http_call.contents import basic_authorization

__all__ = ["address_of", "login_in", "origin_in"]

_IGNORED_BY_BROWSERS = str.maketrans("", "", "\t\r\n")
_DOT_SEGMENT = re.compile(r"(?<![^/])(?:\.|%2e){1,2}(?![^/#])", re.IGNORECASE)


def address_of(link: str, *, base: str | None = None) -> str | None:
    """Absolute, without credentials, fragment or dot segments. None unless it is http(s)."""
    path, mark, query = link.translate(_IGNORED_BY_BROWSERS).strip().partition("?")
    # A server reads %2e%2e as a step up, which would lead out from under a prefix.
    written = _DOT_SEGMENT.sub(lambda dots: unquote(dots[0]), path) + mark + query
    url = web_url(written.partition("#")[0], base=web_url(base) if base else None)
    return origin_of(url) + url.raw_path.decode() if url else None


def login_in(written: str) -> dict[str, str]:
    """The header for a URL's `user:password@`, which no link to its other pages repeats."""
    url = web_url(written)
    if not (url and url.userinfo):
        return {}
    return {"authorization": basic_authorization(url.username, url.password)}


def origin_in(address: str) -> str:
    """Of what `address_of` gave."""
    return address[: address.index("/", len("https://"))]
