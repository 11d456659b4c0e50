"""Real runners that end in the middle of an upload, to a server that holds its answer back."""

import signal
from contextlib import ExitStack, asynccontextmanager

import trio

from tests.support.process import pipo, pipo_run
from tests.support.seaweed import KEY
from tests.support.web import Reply, serving
from tests.support.workspace import until


class Store:
    def __init__(self):
        self.objects = {}
        self.answers = False

    async def __call__(self, request):
        if request.method == "PUT":
            self.objects[request.target] = request.body
        if not self.answers:
            await trio.sleep_forever()
        if request.target not in self.objects:
            return Reply(404)
        size = len(self.objects[request.target]) if request.method == "HEAD" else 0
        return Reply(headers={"etag": '"1"', "content-length": str(size)})


def define(workspace, server):
    settings = {"endpoint": server.url, "bucket": "any", "format": "text", "timeout": "1h"}
    output = {"to": "s3", "with": settings | KEY, "batch": {"size": 100, "within": "200ms"}}
    return workspace.define(output=output)


@asynccontextmanager
async def running(workspace):
    with ExitStack() as stack:
        yield await trio.to_thread.run_sync(stack.enter_context, pipo_run(workspace))


async def test_a_batch_that_was_stored_before_a_kill_is_not_stored_again(workspace):
    async with serving(store := Store()) as server:
        async with running(define(workspace, server)) as runner:
            for number in range(3):
                runner.post(number)
            await server.received(1)
            runner.post(3)  # the next batch holds all four
            runner.end(signal.SIGKILL)
        store.answers = True
        async with running(workspace):
            await until(lambda: workspace.states() == ["delivered"] * 4)
    assert sorted(b"".join(store.objects.values()).split()) == [b"0", b"1", b"2", b"3"]


async def test_a_server_that_hangs_does_not_hold_up_a_stop(workspace):
    async with serving(Store()) as server, running(define(workspace, server)) as runner:
        runner.post(1)
        await server.received(1)
        assert pipo("stop", "test", "--now", "--home", workspace.home).returncode == 0
        assert runner.process.wait(30) == 0
    assert workspace.states() != ["delivered"]
