"""Ask a runner from the event loop, over connections that are kept.

A kept connection may be to a runner that has since ended. The request then goes again on a new
one, so this is only for operations that can safely be repeated.
"""

import trio

from pipo_lang.values import Value, read_stored_json
from pipo_runner.control.addresses import connect_now

__all__ = ["Link"]

_CHUNK_BYTES = 1 << 18


class Link:
    def __init__(self, path: str) -> None:
        self._path = path
        self._idle: list[trio.SocketStream] = []

    async def exchange(self, line: bytes) -> Value:
        """Give the response to one request, or raise `OSError`."""
        if self._idle:
            try:
                return await self._over(self._idle.pop(), line)
            except OSError:
                self.close()  # the others are to the same process
        return await self._over(self._connect(), line)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().socket.close()

    def _connect(self) -> trio.SocketStream:
        return trio.SocketStream(trio.socket.from_stdlib_socket(connect_now(self._path)))

    async def _over(self, stream: trio.SocketStream, line: bytes) -> Value:
        response = bytearray()
        try:
            await stream.send_all(line)
            while not response.endswith(b"\n"):
                if not (chunk := await stream.receive_some(_CHUNK_BYTES)):
                    raise ConnectionResetError
                response += chunk
        except trio.BrokenResourceError:
            raise ConnectionResetError from None
        finally:
            # Were it kept, a late response would be taken for that of the next request.
            if not response.endswith(b"\n"):
                stream.socket.close()
        self._idle.append(stream)
        return read_stored_json(bytes(response))
