"""Open an address in the user's browser."""

import os
import subprocess
import sys
from contextlib import suppress

__all__ = ["open_in_browser"]


def open_in_browser(url: str) -> None:
    """In a process of its own: a browser may print, or stay. Without TERM, it is no text one."""
    with suppress(OSError):
        subprocess.Popen(
            [sys.executable, "-P", "-m", "webbrowser", "-t", url],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={name: value for name, value in os.environ.items() if name != "TERM"},
            start_new_session=True,
        )
