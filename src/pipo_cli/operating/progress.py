"""Show on standard error how far a long operation has come."""

import time
from typing import Self

import click

from pipo_cli.decoration import ERASE_LINE
from pipo_cli.invocation import Invocation

__all__ = ["ProgressLine"]


class ProgressLine:
    """One line that is rewritten on a terminal; elsewhere, at most one line a second."""

    def __init__(self, invocation: Invocation, label: str) -> None:
        self._label = label
        self._rewrites = invocation.is_decorated(err=True)
        self._shown_at: float | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._rewrites and self._shown_at is not None:
            click.echo(ERASE_LINE, nl=False, err=True)

    def __call__(self, done: int, total: int) -> None:
        now, pause = time.monotonic(), 0.1 if self._rewrites else 1
        if done >= total or (self._shown_at is not None and now - self._shown_at < pause):
            return
        self._shown_at = now
        line = f"{self._label}: {done:,} of {total:,} ({done * 100 // total}%)"
        click.echo(ERASE_LINE * self._rewrites + line, nl=not self._rewrites, err=True)
