"""How an input receives HTTP requests. The runner owns the socket and the protocol."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Protocol, TypeVar

import attrs

from pipo_lang.values import write_json

__all__ = ["JSON", "PLAIN_TEXT", "Handler", "Refusal", "Reply", "Request", "Routes"]

Result = TypeVar("Result")

JSON = "application/json;charset=utf-8"
PLAIN_TEXT = "text/plain;charset=utf-8"


@attrs.define
class Reply:
    status: int
    body: str
    headers: str = ""  # whole lines, each ending in CRLF
    type: str = JSON


class Refusal(Exception):
    """Ends a request with an error status."""

    def __init__(self, status: int, message: str, *, hint: str, headers: str = "") -> None:
        super().__init__(message)
        if status == 503:
            headers += "Retry-After: 5\r\n"
        self.reply = Reply(status, write_json({"error": message, "hint": hint}), headers)


class Request(Protocol):
    """A request whose head has arrived. Its body is read only if the handler asks."""

    @property
    def headers(self) -> Mapping[bytes, bytes]:
        """By lower-case name. Repeated headers are joined with commas."""

    @property
    def peer(self) -> str: ...

    @property
    def query(self) -> bytes:
        """What follows the `?`, as it was sent."""

    async def receive(self, limit: int) -> int:
        """Wait for the whole body and give its size, or raise `Refusal`."""

    async def take(self, room: int) -> bytes:
        """Give the received body, once the runner can spare `room` bytes to work on it."""

    async def aside(self, work: Callable[[], Result]) -> Result:
        """Do long work on a large body in a thread, so that other requests go on."""

    def release(self, *, keep: int = 0) -> None:
        """Hand back that room, but for `keep` bytes; the end of the request does so too."""


Handler = Callable[[Request], Awaitable[Reply]]


class Routes(Protocol):
    def serve(
        self, method: str, path: str, handler: Handler, *, preflight: Handler | None = None
    ) -> None:
        """Answer requests for `path`, below this pipeline's own prefix.

        `preflight` answers a browser that asks whether it may use this method.
        """
