"""An HTTP destination on 127.0.0.1 that is down until it is opened, and keeps what it gets."""

import asyncio
import json
import socket
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import httptools

__all__ = ["Sink"]

_INSERT = "insert into people values (:id, :name, :age, :bio, :adult)"


class Sink:
    def __init__(self) -> None:
        self.bodies: list[bytes] = []
        # Bound but not listening: connections are refused, and nobody else can take the port.
        self._socket = socket.socket()
        self._socket.bind(("127.0.0.1", 0))
        self.port = self._socket.getsockname()[1]
        self._closed = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()))

    def open(self) -> None:
        self._socket.listen(socket.SOMAXCONN)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        if self._thread.is_alive():
            self._thread.join()
        self._socket.close()

    def store(self, database: Path) -> None:
        """Turn each body into a row of the job's table, where it can be checked like any other."""
        missing = dict.fromkeys(["id", "name", "age", "bio", "adult"])
        with closing(sqlite3.connect(database)) as connection, connection:
            connection.executemany(_INSERT, (missing | json.loads(body) for body in self.bodies))

    async def _serve(self) -> None:
        async with await asyncio.get_running_loop().create_server(
            lambda: _Connection(self.bodies), sock=self._socket, backlog=socket.SOMAXCONN
        ):
            await asyncio.to_thread(self._closed.wait)


class _Connection(asyncio.Protocol):
    def __init__(self, bodies: list[bytes]) -> None:
        self._bodies, self._body = bodies, b""
        self._parser = httptools.HttpRequestParser(self)

    def connection_made(self, transport: asyncio.Transport) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_body(self, chunk: bytes) -> None:
        self._body += chunk

    def on_message_complete(self) -> None:
        self._bodies.append(self._body)
        self._body = b""
        self._transport.write(b"HTTP/1.1 204 No Content\r\n\r\n")
