"""The two cookies: a session's, and the one that marks a browser as having logged in. Pure."""

from collections.abc import Mapping

__all__ = ["DEVICE", "SESSION", "cookie_header", "cookies_named"]

SESSION = "pipo_session"
DEVICE = "pipo_device"

_PATHS = {SESSION: "/", DEVICE: "/api/auth"}
# The longest that browsers allow. The engine decides when a session ends, so it can extend one
# without sending the cookie again.
_KEPT_S = 400 * 24 * 3600
_MOST_OF_A_NAME = 4


def cookies_named(name: str, headers: Mapping[str, str]) -> list[str]:
    """There can be several: any site on the same host may set one under another path."""
    pairs = (each.strip().partition("=") for each in headers.get("cookie", "").split(";"))
    return [value for key, _, value in pairs if key == name][:_MOST_OF_A_NAME]


def cookie_header(name: str, token: str | None, *, is_secure: bool) -> str:
    """The value of a Set-Cookie header. With no token, it removes the cookie."""
    header = f"{name}={token or ''}; Path={_PATHS[name]}; Max-Age={_KEPT_S if token else 0}"
    return f"{header}; HttpOnly; SameSite=Strict" + ("; Secure" if is_secure else "")
