"""Accept connections, time them out, and let open answers finish at the end."""

import socket
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

import trio

from pipo_connectors.capabilities.routes import Refusal
from pipo_runner.listener.budget import MemoryBudget, SpoolFolder
from pipo_runner.listener.connection import Answering, Connection, Limits, encode_reply
from pipo_runner.listener.wire import Wire

__all__ = ["Listener"]


class Listener:
    def __init__(
        self,
        sockets: Sequence[socket.socket],
        answer: Answering,
        *,
        limits: Limits,
        spool_folder: str,
    ) -> None:
        self._sockets = sockets
        self._answer = answer
        self._limits = limits
        self._memory = MemoryBudget(limits.memory_bytes)
        self._spools = SpoolFolder(spool_folder, size=limits.spool_bytes)
        self._connections: set[Connection] = set()
        self._is_sweeping = False

    async def serve(self) -> None:
        """Run until cancelled. The caller closes the listening sockets."""
        async with trio.open_nursery() as connections:
            for sock in self._sockets:
                connections.start_soon(self._accept, sock, connections)

    @property
    def is_answering(self) -> bool:
        return any(connection.is_answering for connection in self._connections)

    async def _accept(self, sock: socket.socket, connections: trio.Nursery) -> NoReturn:
        sock.setblocking(False)
        while True:
            await trio.lowlevel.wait_readable(sock)
            try:
                while True:
                    self._admit(connections, *sock.accept())
            except BlockingIOError:
                pass
            except OSError:  # out of descriptors, or the peer has already gone
                await trio.sleep(0.05)

    def _admit(self, nursery: trio.Nursery, sock: socket.socket, address: Any) -> None:
        if len(self._connections) >= self._limits.connections:
            refusal = Refusal(503, "too many connections are open", hint="try again later")
            with sock, suppress(OSError):
                sock.send(encode_reply(refusal.reply, keep_alive=False), socket.MSG_DONTWAIT)
            return
        # A unix socket has no address. A socket for both families spells IPv4 ones as IPv6.
        peer = address[0].removeprefix("::ffff:") if address else None
        connection = Connection(Wire(sock, peer), self._limits, self._memory, self._spools)
        self._connections.add(connection)
        nursery.start_soon(self._serve_connection, connection)
        if not self._is_sweeping:
            self._is_sweeping = True
            nursery.start_soon(self._sweep)

    async def _serve_connection(self, connection: Connection) -> None:
        try:
            await connection.serve(self._answer)
        finally:
            self._connections.remove(connection)
            connection.wire.close()

    async def _sweep(self) -> None:
        """It ends with the last connection, so that an idle listener never wakes."""
        while self._connections:
            await trio.sleep(self._limits.patience_s / 10)
            now = trio.current_time()
            for connection in self._connections:
                if connection.wire.deadline < now:
                    connection.wire.expire()
        self._is_sweeping = False
