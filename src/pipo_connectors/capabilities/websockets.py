"""Connections to the WebSocket origins that an input was granted. No redirect is followed."""

import ssl
from collections.abc import AsyncIterator, Collection, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager

import h11
import trio
import wsproto.utilities
from trio_websocket import (
    ConnectionClosed,
    ConnectionRejected,
    WebSocketConnection,
    wrap_client_stream,
)

from pipo_connectors.capabilities.certificates import trust_authorities
from pipo_connectors.websocket.addresses import Address
from pipo_lang.errors import PipoError, lone_error

__all__ = ["Conversation", "WebSockets"]

_CONNECT_S = 15
_PING_S = 15
_GOODBYE_S = 0.05
_MOST_WAITING = 1024
_MOST_WAITING_BYTES = 1 << 20
_ORDERLY = (1000, 1001, 1005)
_TOO_LARGE = 1009
_GARBLED = (h11.ProtocolError, wsproto.utilities.ProtocolError)
_FAILURES = (OSError, trio.BrokenResourceError, trio.TooSlowError, ConnectionRejected, *_GARBLED)
_RETRIED = "Pipo connects again by itself"


class Conversation:
    """Reads ahead by a bounded amount. Beyond that, TCP holds the server back."""

    def __init__(self, connection: WebSocketConnection, origin: str) -> None:
        self._connection = connection
        self._origin = origin
        self._waiting: list[str | bytes] = []
        self._size = self._heard = 0
        self._is_over = False
        self._has_news = trio.Event()
        self._has_room = trio.Event()

    async def send(self, message: str) -> None:
        try:
            await self._connection.send_message(message)
        except ConnectionClosed:
            return  # `receive` says why, after what the server had to say

    async def receive(self) -> list[str | bytes]:
        """All that has arrived. Nothing once the server has closed in order; else it raises."""
        while not (self._waiting or self._is_over):
            self._has_news = trio.Event()
            await self._has_news.wait()
        messages, self._waiting, self._size = self._waiting, [], 0
        self._has_room.set()
        closed = self._connection.closed
        if messages or (closed and closed.code in _ORDERLY):
            return messages
        if closed and closed.code == _TOO_LARGE:
            message = f"a message was too large, so the connection to {self._origin} was closed"
            raise PipoError("too_large", message, hint="raise max_message")
        why = f"{closed.code} {closed.reason or closed.name}" if closed else "no answer to a ping"
        raise PipoError(
            "connection", f"lost the connection to {self._origin}: {why}", hint=_RETRIED
        )

    async def read_ahead(self) -> None:
        try:
            while True:
                message = await self._connection.get_message()
                self._waiting.append(message)
                self._heard += 1
                self._size += len(message)
                self._has_news.set()
                if self._is_full:
                    self._has_room = trio.Event()
                    await self._has_room.wait()
        except ConnectionClosed:
            self._is_over = True
            self._has_news.set()

    async def keep_alive(self) -> None:
        """While the reader is held back no pong can be heard, so that silence proves nothing."""
        while not self._is_over:
            heard = self._heard
            await trio.sleep(_PING_S)
            with trio.move_on_after(_PING_S) as waiting:
                try:
                    if heard == self._heard:
                        await self._connection.ping()
                except ConnectionClosed:
                    return
            if waiting.cancelled_caught and heard == self._heard and not self._is_full:
                self._is_over = True
                self._has_news.set()

    @property
    def _is_full(self) -> bool:
        return len(self._waiting) >= _MOST_WAITING or self._size >= _MOST_WAITING_BYTES


class WebSockets:
    def __init__(self, origins: Collection[str], environ: Mapping[str, str]) -> None:
        """Blocks. Raises `PipoError` if the certificates cannot be read."""
        self._origins = origins
        is_secure = any(origin.startswith("wss:") for origin in origins)
        self._tls = (
            trust_authorities(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), environ)
            if is_secure
            else None
        )

    @asynccontextmanager
    async def connect(
        self, address: Address, headers: Mapping[str, str], *, most_bytes: int
    ) -> AsyncIterator[Conversation]:
        if address.origin not in self._origins:
            hint = "write the host in the url itself, or in a secret or a variable"
            raise PipoError("breach", f"this input may not connect to {address.origin}", hint=hint)
        with lone_error(), _explaining(address.origin):
            async with AsyncExitStack() as endings, trio.open_nursery() as nursery:
                with trio.fail_after(_CONNECT_S):
                    stream = await trio.open_tcp_stream(address.host, address.port)
                    endings.push_async_callback(trio.aclose_forcefully, stream)
                    connection = await wrap_client_stream(
                        nursery,
                        await self._secured(stream, address),
                        address.authority,
                        address.resource,
                        extra_headers=[(key.encode(), v.encode()) for key, v in headers.items()],
                        # What the library has queued, it drops at a message that is too large.
                        message_queue_size=0,
                        max_message_size=most_bytes,
                    )
                endings.push_async_callback(_say_goodbye, connection)
                conversation = Conversation(connection, address.origin)
                nursery.start_soon(conversation.read_ahead)
                nursery.start_soon(conversation.keep_alive)
                yield conversation
                nursery.cancel_scope.cancel()

    async def _secured(
        self, stream: trio.SocketStream, address: Address
    ) -> trio.SocketStream | trio.SSLStream[trio.SocketStream]:
        if not (address.is_secure and self._tls):
            return stream
        secured = trio.SSLStream(
            stream, self._tls, server_hostname=address.host, https_compatible=True
        )
        # Left to the library, a bad certificate would look like a server that does not answer.
        await secured.do_handshake()
        return secured


async def _say_goodbye(connection: WebSocketConnection) -> None:
    with trio.move_on_after(_GOODBYE_S, shield=True):
        await connection.aclose(1001)


@contextmanager
def _explaining(origin: str) -> Iterator[None]:
    try:
        yield
    except* _FAILURES as failures:
        raise _explained(failures.exceptions[0], origin) from None


def _explained(error: BaseException, origin: str) -> PipoError:
    if isinstance(error, ConnectionRejected):
        status = error.status_code
        hint = "check the url, and the credentials in headers"
        if 300 <= status < 400:
            hint = "redirects are not followed: put the final address in url"
        return PipoError("status", f"{origin} refused the WebSocket with {status}", hint=hint)
    if isinstance(error, (trio.TooSlowError, *_GARBLED)):
        how = "as a WebSocket" if isinstance(error, _GARBLED) else f"within {_CONNECT_S}s"
        hint = "check that the url names a WebSocket"
        return PipoError("connection", f"{origin} did not answer {how}", hint=hint)
    cause = error.__cause__ or error
    while isinstance(cause, BaseExceptionGroup):
        cause = cause.exceptions[0]
    hint = "check the url, and that the server is up"
    if isinstance(cause, ssl.SSLCertVerificationError):
        hint = "for a private authority, point SSL_CERT_FILE at its certificate"
    return PipoError("connection", f"cannot reach {origin}: {cause}", hint=hint)
