"""Find the handler for a request. To an input, this is its `Routes`."""

import traceback
from collections.abc import Callable
from urllib.parse import unquote_to_bytes

from pipo_connectors.capabilities.routes import Handler, Refusal, Reply
from pipo_lang.errors import PipoError
from pipo_runner.listener.connection import IncomingRequest

__all__ = ["Router"]


class Router:
    def __init__(self, prefix: str, *, report: Callable[[str], None]) -> None:
        self._prefix = prefix
        self._report = report
        self._handlers: dict[bytes, dict[bytes, Handler]] = {}  # by path, then method
        self._preflights: dict[Handler, Handler] = {}  # by the handler that is asked about
        self.routes: list[tuple[str, str]] = []

    def serve(
        self, method: str, path: str, handler: Handler, *, preflight: Handler | None = None
    ) -> None:
        route = (self._prefix + path).rstrip("/")
        methods = self._handlers.setdefault(unquote_to_bytes(route), {})
        if method.encode() in methods:
            raise PipoError(
                "invalid_pipeline",
                f"two inputs both serve {method} {route}",
                hint="give each its own path or method",
            )
        methods[method.encode()] = handler
        if preflight:
            self._preflights[handler] = preflight
        self.routes.append((method, route))

    def take_routes(self, other: "Router") -> None:
        """From the next request on, also on connections that are already open."""
        self._handlers, self.routes = other._handlers, other.routes
        self._preflights = other._preflights

    async def answer(self, request: IncomingRequest) -> Reply:
        try:
            return await self._handler(request)(request)
        except Refusal as refusal:
            return refusal.reply
        except OSError:
            raise  # the connection's own trouble
        except Exception:  # noqa: BLE001 - one request must not take the others down
            self._report(f"a request failed: {traceback.format_exc()}")
            return Refusal(500, "Pipo failed on this request", hint="see the runner's log").reply

    def _handler(self, request: IncomingRequest) -> Handler:
        message = request.message
        methods = self._handlers.get(message.target) or self._handlers.get(
            unquote_to_bytes(message.target.partition(b"?")[0]).rstrip(b"/")
        )
        if not methods:
            # A hard-to-guess path can be a webhook's only guard, so the routes are not listed.
            raise Refusal(404, "no input has that path", hint="the runner logs its routes at start")
        if handler := methods.get(message.method):
            return handler
        if message.method == b"OPTIONS":
            asked = methods.get(request.headers.get(b"access-control-request-method", b""))
            if asked in self._preflights:
                return self._preflights[asked]
        allowed = b", ".join(methods).decode()
        raise Refusal(
            405,
            f"that path does not take {message.method.decode()}",
            hint=f"use {allowed}",
            headers=f"Allow: {allowed}\r\n",
        )
