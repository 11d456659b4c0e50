"""Tune a socket that a driver has opened."""

import socket
from typing import Any

__all__ = ["send_at_once"]


def send_at_once(opened: Any) -> None:
    """Or a small write waits up to 40 ms for the peer to acknowledge the one before."""
    opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
