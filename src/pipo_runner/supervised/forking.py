"""The process from which an engine's runners are forked.

It imports a runner's code once, and every runner shares those pages with it. A runner that
imports for itself takes over twice the memory. It has one thread and no event loop, so a fork is
safe. It ends when the engine does, and the runners go on.

Its standard input is a socket. A message with a descriptor asks for a fork, and the answer is the
pid. A message with a pid asks for the exit code of that ended runner: until then it is not reaped,
so its pid cannot pass to another process.
"""

import gc
import os
import socket
import sys
import traceback
from importlib import import_module
from typing import NoReturn

import setproctitle

from pipo_runner.supervised.running import obey_order

__all__ = ["serve"]

# What a runner imports on use, and nearly every one does use.
_SHARED = (
    "pipo_connectors.http_input.input",
    "pipo_connectors.sqlite.checks",
    "pipo_connectors.sqlite.output",
    "pipo_runner.journal.retention",
    "pipo_runner.operations.validation",
)


def serve(engine: socket.socket) -> None:
    setproctitle.setproctitle("pipo forker")
    for module in _SHARED:
        import_module(module)
    gc.collect()
    gc.freeze()  # a collection writes to each object that it visits, which would copy its page
    while True:
        message, descriptors, _, _ = socket.recv_fds(engine, 32, 1)
        if not message:
            return
        if not descriptors:
            answer = os.waitstatus_to_exitcode(os.waitpid(int(message), 0)[1])
        elif not (answer := os.fork()):
            _be_a_runner(descriptors[0])
        for descriptor in descriptors:
            os.close(descriptor)
        engine.sendall(b"%d" % answer)


def _be_a_runner(channel: int) -> NoReturn:
    code = 1
    try:
        os.setsid()  # or a Ctrl-C for the engine would reach it
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.set_inheritable(channel, False)
        code = obey_order(socket.socket(fileno=channel))
    except Exception:  # noqa: BLE001 - it must not return to the loop above
        traceback.print_exc()
    finally:
        os._exit(code)


if __name__ == "__main__":
    try:
        serve(socket.socket(fileno=0))
    except ConnectionError:  # the engine was killed
        sys.exit(0)
