"""What every request passes before Quart sees it, whichever route it is for.

This is ASGI middleware because Quart gathers a body from the moment that a request arrives.
Here the site and the credential are checked first, and a refused body is never kept.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from urllib.parse import unquote

import attrs
import trio
from hypercorn.typing import (
    ASGIFramework,
    ASGIReceiveCallable,
    ASGIReceiveEvent,
    ASGISendCallable,
    ASGISendEvent,
    HTTPScope,
    Scope,
)
from quart import Quart, Response
from quart.utils import encode_headers
from werkzeug.exceptions import MethodNotAllowed, NotFound

from pipo_engine.access.guard import Guard
from pipo_engine.engine import Engine
from pipo_engine.web.errors import error_response, log_bug
from pipo_engine.web.exchange import CALLER
from pipo_engine.web.routes import JSON, Mount, Route
from pipo_lang.errors import PipoError
from pipo_lang.wording import listed
from pipo_runner.control import MOST_LINE_BYTES
from pipo_runner.operations.handling import OperationError

__all__ = ["Admission"]

_OWNERS_BYTES = MOST_LINE_BYTES  # of a body: a runner takes no more
_OTHERS_BYTES = 32 << 10  # two of the longest passwords, however they are escaped

_UNLESS_SET = {
    b"cache-control": b"no-store",
    b"x-content-type-options": b"nosniff",
    b"content-security-policy": b"default-src 'none'; frame-ancestors 'none'; sandbox",
    b"cross-origin-resource-policy": b"same-origin",
    b"referrer-policy": b"no-referrer",
}


class _HungUp(Exception):
    pass


@attrs.frozen
class Admission:
    engine: Engine
    app: Quart
    routes: Mapping[str, Route]  # by Quart's endpoint; one that is not here is the owner's
    mounts: Mapping[str, Mount]  # by path

    async def __call__(
        self, scope: Scope, receive: ASGIReceiveCallable, send: ASGISendCallable
    ) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
        elif scope["type"] == "http":
            try:
                await self._serve(scope, receive, _with_safe_headers(send))
            except _HungUp:
                pass
            except Exception as error:  # noqa: BLE001 - the answer has begun, and breaks off
                log_bug(self.engine, error)

    async def _serve(
        self, scope: HTTPScope, receive: ASGIReceiveCallable, send: ASGISendCallable
    ) -> None:
        # Decoded, a slash within a name would choose another route.
        scope["path"] = "/" + unquote(re.sub(b"(?i)%2F", b"%252F", scope["raw_path"].strip(b"/")))
        headers = {name.decode(): value.decode("latin-1") for name, value in scope["headers"]}
        try:
            app: ASGIFramework
            if mount := self.mounts.get(scope["path"]):
                await self._admit_to(mount, scope["method"], headers)
                body = await _gather(receive, headers, mount.most_bytes)
                # Again, or a slow sender could outlast the revocation of its token.
                app, stirs = await mount.admit(headers), True
            else:
                route = await self._admit(scope, headers)
                is_owner = CALLER in scope["extensions"]
                body = await _gather(receive, headers, _OWNERS_BYTES if is_owner else _OTHERS_BYTES)
                app, stirs = self.app, is_owner and (route is None or route.stirs)
        except _HungUp:
            raise
        except Exception as error:  # noqa: BLE001 - it becomes the answer
            refusal = error_response(self.engine, error, to_owner=False)
            await _refuse(refusal, headers, receive, send)
            return
        with self.engine.wakefulness.held() if stirs else nullcontext():
            await app(scope, _after(body, receive), send)

    async def _admit(self, scope: HTTPScope, headers: Mapping[str, str]) -> Route | None:
        guard, method, path = self.engine.part(Guard), scope["method"], scope["path"]
        guard.require_own_site(headers)
        try:
            endpoint, _ = self.app.url_map.bind("").match(path, method)
        except (NotFound, MethodNotAllowed) as miss:
            is_of_api = f"{path}/".startswith("/api/")
            if is_of_api:
                await guard.caller_of(headers)
            raise self._no_route(miss, lists_routes=is_of_api) from None
        route = self.routes.get(endpoint)
        if not (route and await _lets_in(route, headers)):
            scope["extensions"][CALLER] = {"name": (await guard.caller_of(headers)).name}
        if not (route and route.while_starting):
            self._require_ready()
        if method == "POST":
            _require_type(headers, route.takes if route else JSON)
        return route

    async def _admit_to(self, mount: Mount, method: str, headers: Mapping[str, str]) -> None:
        self.engine.part(Guard).sites.require(headers, from_any_local_port=True)
        await mount.admit(headers)
        if method != "POST":
            raise _wrong_method(["POST"])
        self._require_ready()
        _require_type(headers, JSON)

    def _require_ready(self) -> None:
        if not self.engine.ready.is_set():
            raise PipoError("unavailable", "the engine is starting", hint="try again in a moment")

    def _no_route(self, miss: NotFound | MethodNotAllowed, *, lists_routes: bool) -> PipoError:
        if isinstance(miss, MethodNotAllowed):
            return _wrong_method(miss.valid_methods or ())
        hint = "/api/openapi.json describes the API, and webhooks go to /in/<pipeline>"
        extra = {"routes": list(self.routes)} if lists_routes else {}
        return OperationError("not_found", "no route has that path", hint=hint, **extra)


def _wrong_method(allowed: Iterable[str]) -> PipoError:
    allow = sorted(allowed)
    message, hint = "that path does not take this method", f"use {listed(allow)}"
    return OperationError("method_not_allowed", message, hint=hint, allow=allow)


def _require_type(headers: Mapping[str, str], wanted: str) -> None:
    # No other site's page can send JSON without asking first, which is never granted.
    if headers.get("content-type", "").partition(";")[0].strip().lower() != wanted:
        message = "a POST takes only JSON" if wanted == JSON else f"this POST takes only {wanted}"
        hint = f"send the header `Content-Type: {wanted}`, even with no body"
        raise PipoError("unsupported_media_type", message, hint=hint)


async def _lets_in(route: Route, headers: Mapping[str, str]) -> bool:
    """Without the owner's credential."""
    if route.credential == "none":
        return True
    return route.also_admits is not None and await route.also_admits(headers)


async def _gather(receive: ASGIReceiveCallable, headers: Mapping[str, str], most: int) -> bytearray:
    """The gateway gives up on a sender that is too slow."""
    body, declared = bytearray(), int(headers.get("content-length", 0))
    while declared <= most:
        event = await receive()
        if event["type"] != "http.request":
            raise _HungUp
        body += event["body"]
        if len(body) > most:
            break
        if not event["more_body"]:
            return body
    raise PipoError("too_large", f"the body is larger than {most:,} bytes", hint="send less")


def _after(body: bytearray, receive: ASGIReceiveCallable) -> ASGIReceiveCallable:
    unread = [bytes(body)]
    body.clear()

    async def receive_again() -> ASGIReceiveEvent:
        if unread:
            return {"type": "http.request", "body": unread.pop(), "more_body": False}
        return await receive()

    return receive_again


async def _refuse(
    response: Response,
    headers: Mapping[str, str],
    receive: ASGIReceiveCallable,
    send: ASGISendCallable,
) -> None:
    async def discard() -> None:
        # With its queue of body parts full, hypercorn would never finish with the connection.
        while (await receive())["type"] == "http.request":
            pass

    if "transfer-encoding" in headers or int(headers.get("content-length", 0)):
        response.headers["Connection"] = "close"  # which hypercorn does if some is still to come
    head, body = encode_headers(response.headers), await response.get_data(as_text=False)
    async with trio.open_nursery() as refusing:
        refusing.start_soon(discard)
        status = response.status_code
        await send(
            {"type": "http.response.start", "status": status, "headers": head, "trailers": False}
        )
        await send({"type": "http.response.body", "body": body, "more_body": False})
        refusing.cancel_scope.cancel()


def _with_safe_headers(send: ASGISendCallable) -> ASGISendCallable:
    async def send_safely(event: ASGISendEvent) -> None:
        if event["type"] == "http.response.start":
            own = dict(event["headers"])
            added = [header for header in _UNLESS_SET.items() if header[0] not in own]
            event["headers"] = [*event["headers"], *added]
        await send(event)

    return send_safely
