"""A whole runner on trio's virtual clock: real journal, files and databases, and no waiting."""

import json
import queue
import threading
from contextlib import asynccontextmanager
from typing import NamedTuple

import httpx
import outcome
import trio
from trio.testing import MockClock

from pipo_runner.live.threads import Threads

EPOCH_MS = 1_800_000_000_000
PUSH = {"via": "push"}
URL = "http://destination.test/"


class LockstepThreads(Threads):
    """The loop stands still while a job runs, so the clock cannot jump past it."""

    def __init__(self):
        super().__init__()
        self._job = threading.local()

    async def run(self, job, *arguments, abandon=False):
        await trio.lowlevel.checkpoint()
        to_loop, to_job = queue.SimpleQueue(), queue.SimpleQueue()

        def work():
            self._job.queues = to_loop, to_job
            return job(*arguments)

        trio.lowlevel.start_thread_soon(work, to_loop.put)
        while not isinstance(message := to_loop.get(timeout=60), outcome.Outcome):
            to_job.put(await outcome.acapture(*message))
        await trio.lowlevel.cancel_shielded_checkpoint()
        return message.unwrap()

    def caller(self, task):
        def call(*arguments):
            to_loop, to_job = self._job.queues
            to_loop.put((task, *arguments))
            return to_job.get(timeout=60).unwrap()

        return call


class Seen(NamedTuple):
    at: float  # in seconds of the virtual clock
    key: str
    data: object
    path: str


class Endpoint:
    """Stands in for the network. `answer(seen)` gives a status, a response or an exception."""

    def __init__(self, answer=lambda seen: 200, *, takes=0):
        self.answer = answer
        self.takes = takes
        self.seen = []

    async def __call__(self, request):
        data = json.loads(request.content) if request.content else None
        key = request.headers.get("idempotency-key")
        self.seen.append(seen := Seen(trio.current_time(), key, data, request.url.path))
        await trio.sleep(self.takes)
        answer = self.answer(seen)
        if isinstance(answer, Exception):
            raise answer
        if isinstance(answer, int):
            answer = httpx.Response(answer, json={})
        # As from a socket: unread.
        stream = httpx.ByteStream(answer.content)
        return httpx.Response(answer.status_code, headers=answer.headers, stream=stream)

    @property
    def data(self):
        return [seen.data for seen in self.seen]


def to_http(**keys):
    return {"to": "http", "with": {"url": URL}, **keys}


def virtual_setting(endpoint=None):
    """For tests with the `autojump_clock` fixture. Function hosts need the real clock."""
    clock = trio.lowlevel.current_clock()
    assert isinstance(clock, MockClock), "the test needs an autojump_clock argument"
    return {
        "now": lambda: EPOCH_MS + round(clock.current_time() * 1000),
        "threads": LockstepThreads(),
        "transport": lambda: httpx.MockTransport(endpoint or Endpoint()),
    }


@asynccontextmanager
async def running(workspace, endpoint=None, **setting):
    """Give packets with `live.push`, and let time pass with `trio.sleep`."""
    async with workspace.running(**virtual_setting(endpoint) | setting) as live:
        yield live
