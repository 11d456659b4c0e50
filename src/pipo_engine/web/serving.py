"""Run the web app on a private unix socket, to which the gateway relays."""

import os
from collections.abc import Callable

import hypercorn
import hypercorn.trio
import trio
from hypercorn.typing import ASGIFramework

from pipo_engine.engine import Engine
from pipo_engine.web.app import make_app
from pipo_runner.control.addresses import listening
from pipo_runner.home import ENGINE

__all__ = ["serve_app"]


async def serve_app(
    engine: Engine,
    make: Callable[[Engine], ASGIFramework] = make_app,
    *,
    task_status: trio.TaskStatus[None],
) -> None:
    """Run until cancelled."""
    config = hypercorn.Config()
    config.errorlog, config.include_server_header = None, False
    config.keep_alive_timeout = 30  # the gateway hangs up first
    config.max_app_queue_size = 2  # parts of a body, of up to 64 KiB each
    with listening(engine.home, engine.home.inlet_of(ENGINE)) as sock:
        config.bind = [f"fd://{os.dup(sock.fileno())}"]
        async with trio.open_nursery() as server:
            await server.start(hypercorn.trio.serve, make(engine), config)
            task_status.started()
