"""Options that several operating commands have."""

import getpass
import sys
from contextlib import suppress

import click

from pipo_cli.invocation import Invocation
from pipo_lang.errors import PipoError
from pipo_lang.values import duration_ms

__all__ = ["AFTER", "BY", "CURRENT", "LIMIT", "PAUSED", "confirm", "require_one", "time_span"]


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "cli"


def time_span(text: str) -> str:
    """The type of an option, to which click adds its name."""
    with suppress(PipoError):
        if duration_ms(text):
            return text.strip()
    raise click.BadParameter(f"{text!r} is not a time above zero, such as 30m or 8h.")


LIMIT = click.option(
    "--limit", type=click.IntRange(1, 1000), metavar="N", help="How many to list. Default: 50."
)
AFTER = click.option("--after", metavar="ID", help="List the packets older than this one.")
CURRENT = click.option("--current", is_flag=True, help="Move the packets to the version in force.")
PAUSED = click.option(
    "--paused", is_flag=True, help="Come up paused, as to resolve the packet that halted it."
)
BY = click.option(
    "--by", default=_user, metavar="NAME", help="Who asks, for the record. Default: your user name."
)


def require_one(*given: object, choices: str) -> None:
    if sum(map(bool, given)) != 1:
        hint = f"see `{click.get_current_context().command_path} --help`"
        raise PipoError("usage", f"give exactly one of: {choices}", hint=hint)


def confirm(invocation: Invocation, deed: str) -> None:
    """Ask on a terminal. Elsewhere nobody can answer, so refuse."""
    if invocation.as_json or not (sys.stdin and sys.stdin.isatty()):
        raise PipoError("usage", f"this would {deed}", hint="pass --yes to go ahead")
    if not click.confirm(f"This will {deed}. Go ahead?", err=True):
        raise PipoError("error", "nothing was changed", hint="answer y, or pass --yes")
