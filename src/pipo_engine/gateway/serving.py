"""Serve the engine's port."""

import socket

import trio

from pipo_engine.engine import Engine
from pipo_engine.gateway.links import Links
from pipo_engine.gateway.routing import Routing
from pipo_runner.listener.connection import Limits
from pipo_runner.listener.server import Listener

__all__ = ["serve_gateway"]

_CONNECTIONS = 4096  # so that one pipeline's share is what its own port takes


async def serve_gateway(
    engine: Engine, sock: socket.socket, *, task_status: trio.TaskStatus[Listener]
) -> None:
    """Run until cancelled. The caller closes the socket."""
    limits = Limits(connections=_CONNECTIONS).within_descriptors()
    links = Links(most=limits.connections)
    answer = Routing(engine, links).answer
    listener = Listener([sock], answer, limits=limits, spool_folder=engine.home.run)
    async with trio.open_nursery() as gateway:
        gateway.start_soon(links.sweep)
        gateway.start_soon(listener.serve)
        task_status.started(listener)
