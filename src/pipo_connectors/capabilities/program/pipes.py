"""The runner's end of a program's output, which can be given up on while others hold it open."""

import os

import trio

__all__ = ["Pipe"]

_CHUNK_BYTES = 2**16
_CAPACITY = 2**20  # the most that a pipe can be made to hold


class Pipe:
    def __init__(self, descriptor: int) -> None:
        os.set_blocking(descriptor, False)
        self._descriptor = descriptor
        self._waiting = trio.CancelScope()
        self._allowance: int | None = None

    async def read(self) -> bytes:
        """Empty at the end. If this is cancelled, it has read nothing."""
        while self._allowance is None:
            with trio.CancelScope() as self._waiting:
                await trio.lowlevel.wait_readable(self._descriptor)
            if (chunk := self.read_ready()) is not None:
                return chunk
        await trio.lowlevel.checkpoint()
        return self.read_ready() or b""

    def read_ready(self) -> bytes | None:
        if self._allowance is not None and self._allowance <= 0:
            return b""
        try:
            chunk = os.read(self._descriptor, _CHUNK_BYTES)
        except BlockingIOError:
            return None
        if self._allowance is not None:
            self._allowance -= len(chunk)
        return chunk

    def give_up(self) -> None:
        """From now on it gives what it already holds, and then ends."""
        if self._allowance is None:
            self._allowance = _CAPACITY
            self._waiting.cancel()
