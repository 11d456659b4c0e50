"""Check strangers' files quickly, in a process that stays for a while after its last answer.

In a thread, a few kilobytes of costly patterns would hold the GIL, and so the gateway, for seconds.
"""

import math
import subprocess
from collections.abc import Sequence
from contextlib import suppress

import attrs
import trio

from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.compiler.requests import COMMAND, Request, answer_from

__all__ = ["Checker", "require_room"]

_PATIENCE_S = 20
_STAYS_S = 300
_MOST_WAITING = 32


def require_room(waiting: int) -> None:
    if waiting >= _MOST_WAITING:
        message = "too many checks and tests are waiting"
        raise PipoError("unavailable", message, hint="try again shortly, one at a time")


class Checker:
    def __init__(self, nursery: trio.Nursery, command: Sequence[str] = COMMAND) -> None:
        self._command = command
        self._nursery = nursery
        self._turn = trio.Lock()
        self._process: trio.Process | None = None
        self._life = trio.CancelScope()

    async def check(self, request: Request) -> Value:
        """The `diagnostics`, `name`, `effects` and `places`. Raises `PipoError`."""
        request = attrs.evolve(request, to_run=False, patience_s=_PATIENCE_S)
        return await self.ask(request.encoded())

    async def ask(self, request: bytes) -> Value:
        """Cancelling it ends the process."""
        require_room(self._turn.statistics().tasks_waiting)
        line = b""
        async with self._turn:
            try:
                with trio.move_on_after(_PATIENCE_S):
                    line = await _exchange(await self._ready(), request)
            finally:
                # One that still owes an answer would give it to the next caller.
                stays = _STAYS_S if line.endswith(b"\n") else -math.inf
                self._life.deadline = trio.current_time() + stays
        if not line.endswith(b"\n"):
            message = "the check took too much time or memory"
            raise PipoError("too_large", message, hint="simplify the source and its schemas")
        return answer_from(line)

    async def _ready(self) -> trio.Process:
        if self._life.cancel_called or not self._process or self._process.poll() is not None:
            self._life = trio.CancelScope()
            try:
                self._process = await self._nursery.start(_keep, self._command, self._life)
            except OSError as error:
                message = f"no process could be started for the check: {error.strerror}"
                raise PipoError("unavailable", message, hint="try again shortly") from None
        self._life.deadline = math.inf
        assert self._process
        return self._process


async def _keep(
    command: Sequence[str], life: trio.CancelScope, *, task_status: trio.TaskStatus[trio.Process]
) -> None:
    process = await trio.lowlevel.open_process(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd="/", process_group=0
    )
    assert process.stdio
    try:
        task_status.started(process)
        with life:
            await process.wait()
    finally:
        process.kill()
        with trio.move_on_after(5, shield=True):
            await process.wait()
            await process.stdio.aclose()


async def _exchange(process: trio.Process, request: bytes) -> bytes:
    assert process.stdio
    line = bytearray()
    with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
        await process.stdio.send_all(request)
        while not line.endswith(b"\n") and (more := await process.stdio.receive_some()):
            line += more
    return bytes(line)
