"""A real HTTP server on this machine, for steps to call.

async with serving(lambda request: Reply(201, {"id": 7})) as server:
    ...  # call server.url + "/orders"
    assert server.requests[0].json == {"sku": "a"}
"""

import inspect
import json
import socket
from collections.abc import AsyncIterable
from contextlib import asynccontextmanager, suppress

import attrs
import h11
import trio

HANG_UP = object()  # as a handler's answer: close the connection without a reply


@attrs.frozen
class Request:
    method: str
    target: str  # path and query
    headers: dict  # by lower-case name
    body: bytes
    at: float  # on trio's clock
    connection: int  # counted from 1

    @property
    def json(self):
        return json.loads(self.body)


@attrs.frozen
class Reply:
    status: int = 200
    body: object = b""  # bytes, text, an async iterable of bytes, or anything else as JSON
    headers: dict = attrs.Factory(dict)
    delay: float = 0


def in_turn(*replies):
    """A handler that gives these answers one by one, and then keeps to the last."""
    left = list(replies)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]


@asynccontextmanager
async def serving(handler=lambda request: Reply(), *, tls=None):
    """`handler` takes a `Request`, may be async, and returns a `Reply` or `HANG_UP`."""
    failure = None
    async with trio.open_nursery() as nursery:
        server = Server(handler, nursery, tls)
        await server.up()
        try:
            yield server
        except Exception as error:  # noqa: BLE001 - raised below, without a group around it
            failure = error
        nursery.cancel_scope.cancel()
    if failure:
        raise failure


class Server:
    def __init__(self, handler, nursery, tls):
        self.handler = handler  # a test may replace it
        self.requests = []
        self.port = 0
        self._nursery = nursery
        self._tls = tls
        self._connections = 0
        self._arrived = trio.Event()

    @property
    def url(self):
        return f"{'https' if self._tls else 'http'}://127.0.0.1:{self.port}"

    async def received(self, count):
        """Wait until that many requests have arrived."""
        with trio.fail_after(30):
            while len(self.requests) < count:
                await self._arrived.wait()
        return self.requests

    async def up(self):
        await self._nursery.start(self._serve)

    async def down(self):
        """Close every connection and refuse new ones, until `up`."""
        self._scope.cancel()
        await self._stopped.wait()

    async def _serve(self, task_status):
        self._scope, self._stopped = trio.CancelScope(), trio.Event()
        listening = socket.create_server(("127.0.0.1", self.port), backlog=1024)
        self.port = listening.getsockname()[1]
        listener = trio.SocketListener(trio.socket.from_stdlib_socket(listening))
        if self._tls:
            listener = trio.SSLListener(listener, self._tls, https_compatible=True)
        with self._scope:
            await trio.serve_listeners(self._converse, [listener], task_status=task_status)
        self._stopped.set()

    async def _converse(self, stream):
        self._connections += 1
        number, http = self._connections, h11.Connection(h11.SERVER)
        with suppress(trio.BrokenResourceError, h11.ProtocolError):
            while request := await _read(stream, http, number):
                self.requests.append(request)
                self._arrived.set()
                self._arrived = trio.Event()
                reply = self.handler(request)
                reply = await reply if inspect.isawaitable(reply) else reply
                if reply is HANG_UP:
                    return
                await _write(stream, http, reply)
                http.start_next_cycle()


async def _read(stream, http, connection):
    body = b""
    while True:
        match event := http.next_event():
            case h11.NEED_DATA:
                http.receive_data(await stream.receive_some())
            case h11.Request():
                head = event
            case h11.Data():
                body += event.data
            case h11.EndOfMessage():
                headers = {name.decode(): value.decode() for name, value in head.headers}
                method, target = head.method.decode(), head.target.decode()
                return Request(method, target, headers, body, trio.current_time(), connection)
            case _:
                return None


async def _write(stream, http, reply):
    await trio.sleep(reply.delay)
    body, headers = reply.body, {}
    if isinstance(body, str):
        body, headers = body.encode(), {"content-type": "text/plain; charset=utf-8"}
    elif not isinstance(body, bytes | AsyncIterable):
        body, headers = json.dumps(body).encode(), {"content-type": "application/json"}
    if isinstance(body, bytes):
        headers["content-length"] = str(len(body))
    headers |= {name.lower(): value for name, value in reply.headers.items()}
    head = http.send(h11.Response(status_code=reply.status, headers=list(headers.items())))
    if isinstance(body, bytes):
        await stream.send_all(head + http.send(h11.Data(data=body)))
    else:
        await stream.send_all(head)
        async for chunk in body:
            await stream.send_all(http.send(h11.Data(data=chunk)))
    await stream.send_all(http.send(h11.EndOfMessage()))
