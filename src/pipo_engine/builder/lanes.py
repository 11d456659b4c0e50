"""Take turns at a warm child process, where only the newest request about a draft waits."""

import pickle
import sys

import trio

from pipo_engine.authoring.checker import Checker, require_room
from pipo_engine.builder.jobs import Job
from pipo_lang.errors import PipoError
from pipo_lang.values import Value

__all__ = ["Lane"]

_COMMAND = (sys.executable, "-P", "-m", "pipo_engine.builder.worker")


class Lane:
    def __init__(self, nursery: trio.Nursery) -> None:
        self._child = Checker(nursery, _COMMAND)
        self._turn = trio.Lock()
        self._waiting: dict[str, trio.CancelScope] = {}

    async def ask(self, job: Job, *, draft: str | None = None) -> Value:
        await self._take_turn(draft)
        try:
            # A page hangs up at each keystroke, and each time the child would have to start anew.
            # The child has a deadline of its own.
            with trio.CancelScope(shield=True):
                return await self._child.ask(pickle.dumps(job))
        finally:
            self._turn.release()

    async def _take_turn(self, draft: str | None) -> None:
        require_room(self._turn.statistics().tasks_waiting)
        with trio.CancelScope() as wait:
            if draft:
                if older := self._waiting.get(draft):
                    older.cancel()
                self._waiting[draft] = wait
            try:
                await self._turn.acquire()
            finally:
                if draft and self._waiting.get(draft) is wait:
                    del self._waiting[draft]
        if wait.cancelled_caught:
            message = "a newer request about this draft has come"
            raise PipoError("superseded", message, hint="use the answer to that one")
