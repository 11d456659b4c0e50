"""Run the web app on a private unix socket, to which the gateway relays.

`hypercorn.trio.serve` lets an exception on one connection end the whole server, and so the
engine. Connections are therefore accepted here, and hypercorn is handed one at a time.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import hypercorn
import trio
from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.trio.lifespan import Lifespan
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext
from hypercorn.typing import ASGIFramework, ConnectionState

from pipo_engine.engine import Engine
from pipo_engine.web.app import make_app
from pipo_engine.web.errors import log_bug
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
    app, context = ASGIWrapper(make(engine)), WorkerContext(max_requests=None)
    lifespan = Lifespan(app, config, state={})

    async def serve(stream: trio.SocketStream) -> None:
        state = ConnectionState(lifespan.state.copy())
        try:
            await TCPServer(app, config, context, state, _without_half_close(stream)).run()
        except Exception as error:  # noqa: BLE001 - one connection must not end the engine
            log_bug(engine, error)

    with listening(engine.home, engine.home.inlet_of(ENGINE)) as sock:
        listener = trio.SocketListener(trio.socket.from_stdlib_socket(sock.dup()))
        async with listener, trio.open_nursery() as server:
            await server.start(lifespan.handle_lifespan)
            await lifespan.wait_for_startup()
            await server.start(trio.serve_listeners, serve, [listener])
            task_status.started()


def _without_half_close(stream: trio.SocketStream) -> Any:
    """Hypercorn's `send_eof` ignores its own lock, and collides with an answer being sent.

    It skips that call for a stream that lacks it, and closes the stream next in any case.
    """
    return SimpleNamespace(
        socket=stream.socket,
        send_all=stream.send_all,
        receive_some=stream.receive_some,
        aclose=stream.aclose,
    )
