"""Let the pages of listed sites send from a browser, and read the answers."""

import re
from collections.abc import Sequence

from pipo_connectors.capabilities.routes import Handler, Refusal, Reply, Request
from pipo_connectors.http_input.manifest import ORIGIN
from pipo_lang.errors import PipoError
from pipo_lang.wording import quoted

__all__ = ["Cors"]

_HEADER_NAMES = re.compile(rb"[\w!#$%&'*+.^`|~, -]+")
_PREFLIGHT_LASTS_S = 600


class Cors:
    def __init__(self, origins: Sequence[str], *, method: str) -> None:
        self._origins = frozenset(map(_as_browsers_send_it, origins))
        self._method = method

    def lists(self, request: Request) -> bool:
        origin = request.headers.get(b"origin")
        return origin is not None and (origin in self._origins or b"*" in self._origins)

    def around(self, handler: Handler) -> Handler:
        """Refusals too, or a page could not tell a 401 from a network failure."""

        async def answer(request: Request) -> Reply:
            try:
                reply = await handler(request)
            except Refusal as refusal:
                reply = refusal.reply
            reply.headers += self._permission(request)
            return reply

        return answer

    async def preflight(self, request: Request) -> Reply:
        """A browser sends no credentials with it, so none are asked for."""
        if not self.lists(request):
            raise Refusal(403, "that site may not send here", hint="list its origin in with.cors")
        lines = self._permission(request)
        lines += f"Access-Control-Allow-Methods: {self._method}\r\n"
        lines += f"Access-Control-Max-Age: {_PREFLIGHT_LASTS_S}\r\n"
        asked = request.headers.get(b"access-control-request-headers", b"")
        if _HEADER_NAMES.fullmatch(asked):
            lines += f"Access-Control-Allow-Headers: {asked.decode()}\r\n"
        if b"access-control-request-private-network" in request.headers:
            lines += "Access-Control-Allow-Private-Network: true\r\n"
        return Reply(204, "", lines)

    def _permission(self, request: Request) -> str:
        if not self.lists(request):
            return "Vary: Origin\r\n"
        origin = "*" if b"*" in self._origins else request.headers[b"origin"].decode()
        return (
            f"Vary: Origin\r\nAccess-Control-Allow-Origin: {origin}\r\n"
            "Access-Control-Expose-Headers: *\r\n"
        )


def _as_browsers_send_it(origin: str) -> bytes:
    # The checker cannot judge one that came from a variable.
    if not (isinstance(origin, str) and re.fullmatch(ORIGIN, origin)):
        raise PipoError(
            "config",
            f"{quoted(origin)} in with.cors is not an origin",
            hint="write a scheme and a host with no path, such as https://shop.example",
        )
    origin = origin.lower().removesuffix("/")
    return origin.removesuffix(":443" if origin.startswith("https:") else ":80").encode()
