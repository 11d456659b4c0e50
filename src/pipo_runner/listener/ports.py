"""Take a TCP port, or say who has it."""

import os
import socket
from contextlib import suppress

from pipo_lang.errors import PipoError
from pipo_runner.control.registry import read_entries
from pipo_runner.home import Home

__all__ = ["bind", "holder_of"]


def bind(port: int, home: Home, *, host: str = "127.0.0.1") -> socket.socket:
    host = host.replace("localhost", "127.0.0.1")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        sock = socket.create_server(
            (host, port), family=family, backlog=4096, dualstack_ipv6=host == "::"
        )
    except OSError as error:
        holder = holder_of(port, home)
        why = f"{holder} holds it" if holder else os.strerror(error.errno or 0)
        raise PipoError(
            "conflict",
            f"cannot listen on port {port}: {why}",
            hint="stop the program that holds it, or choose another with --listen",
        ) from None
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # connections inherit it
    return sock


def holder_of(port: int, home: Home) -> str | None:
    """None if the port is free, or its holder is another user's."""
    import psutil

    for entry in read_entries(home):
        if entry.listen == port and entry.is_alive:
            return f"the pipeline {entry.pipeline}"
    with suppress(psutil.Error):
        for each in psutil.net_connections("tcp"):
            if each.status == psutil.CONN_LISTEN and each.laddr[1:] == (port,) and each.pid:
                return f"{psutil.Process(each.pid).name()} (process {each.pid})"
    return None
