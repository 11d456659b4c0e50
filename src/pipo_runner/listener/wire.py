"""One accepted socket, with a deadline that a sweeper enforces.

It waits only when the socket would block. Trio's streams, and a cancel scope for each read,
would add task switches and cost a good share of the throughput.
"""

import math
import socket

import trio

__all__ = ["Wire"]

_READ_BYTES = 64 << 10


class Wire:
    def __init__(self, sock: socket.socket, peer: str | None) -> None:
        sock.setblocking(False)
        self.peer = peer
        self.deadline = math.inf
        self.timed_out = False
        self._socket = sock

    async def receive(self, deadline: float) -> bytes:
        """Give b"" once the peer has finished, or the deadline has passed."""
        # Under load, the next request is here after one turn, and asking costs less than polling.
        await trio.lowlevel.checkpoint()
        self.deadline = deadline
        try:
            while True:
                try:
                    return self._socket.recv(_READ_BYTES)
                except BlockingIOError:
                    await trio.lowlevel.wait_readable(self._socket)
        except trio.ClosedResourceError:
            return b""
        finally:
            self.deadline = math.inf

    async def send(self, data: bytes, patience: float) -> None:
        """Raises `OSError` if the peer is gone, or takes nothing for `patience` seconds."""
        rest: bytes | memoryview = data
        while True:
            try:
                sent = self._socket.send(rest)
            except BlockingIOError:
                sent = 0
            if sent == len(rest):
                return
            rest = memoryview(rest)[sent:]
            try:
                with trio.fail_after(patience):
                    await trio.lowlevel.wait_writable(self._socket)
            except (trio.TooSlowError, trio.ClosedResourceError):  # `expire` wakes a writer too
                raise TimeoutError from None

    async def linger(self, seconds: float) -> None:
        """Closing on unread bytes resets the connection, and the peer loses our answer."""
        self._socket.shutdown(socket.SHUT_WR)
        with trio.move_on_after(seconds):
            while await self.receive(math.inf):
                pass

    @property
    def has_hung_up(self) -> bool:
        try:
            return not self._socket.recv(1, socket.MSG_PEEK)
        except BlockingIOError:
            return False
        except OSError:
            return True

    def expire(self) -> None:
        """Wake the reader. The socket stays open for a last answer."""
        self.timed_out = True
        trio.lowlevel.notify_closing(self._socket)

    def close(self) -> None:
        trio.lowlevel.notify_closing(self._socket)
        self._socket.close()
