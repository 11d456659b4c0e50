"""Decide which streams get colour and symbols. Plain text is the stable format."""

import os
from typing import Literal, TextIO

import click

__all__ = ["COLOURS", "ERASE_LINE", "Mood", "is_decorated", "is_switched_on", "symbol"]

Mood = Literal["ok", "warning", "error"]
COLOURS = {"ok": "green", "warning": "yellow", "error": "red"}
ERASE_LINE = "\r\x1b[K"
_SYMBOLS = {"ok": "✔", "warning": "▲", "error": "✖"}


def is_switched_on(variable: str) -> bool:
    return os.environ.get(variable, "").lower() not in ("", "0", "false")


def is_decorated(stream: TextIO | None, *, plain: bool) -> bool:
    return (
        not plain
        and not any(map(is_switched_on, ("PIPO_PLAIN", "CI")))
        and not os.environ.get("NO_COLOR")
        and os.environ.get("TERM") != "dumb"
        and stream is not None
        and stream.isatty()
    )


def symbol(mood: Mood) -> str:
    return click.style(_SYMBOLS[mood], fg=COLOURS[mood])
