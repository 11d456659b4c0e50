"""Show on a terminal that a command is waiting. A wait that is over quickly shows nothing."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle

import click

from pipo_cli.decoration import ERASE_LINE
from pipo_cli.invocation import Invocation
from pipo_runner.printable import printable

__all__ = ["spinner"]

_DELAY_S = 0.15
_FRAME_S = 0.08
_FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


@contextmanager
def spinner(invocation: Invocation, label: str | None) -> Iterator[None]:
    """Nothing else may print while it lasts."""
    if not (label and invocation.is_decorated(err=True)):
        yield
        return
    done = threading.Event()

    def spin() -> None:
        if done.wait(_DELAY_S):
            return
        for frame in cycle(_FRAMES):
            click.echo(f"{ERASE_LINE}{frame} {printable(label)}", nl=False, err=True)
            if done.wait(_FRAME_S):
                break
        click.echo(ERASE_LINE, nl=False, err=True)

    thread = threading.Thread(target=spin, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
