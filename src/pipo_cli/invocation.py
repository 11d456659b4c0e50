"""The options that every subcommand has, and where its output goes."""

import functools
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from pipo_cli.decoration import Mood, is_decorated, symbol
from pipo_runner.printable import printable

if TYPE_CHECKING:
    from pipo_cli.engine.link import EngineLink
    from pipo_runner.home import Home

__all__ = ["PLAIN", "Invocation", "common_options"]

PLAIN = "--plain"  # also the context's object, when the flag stood anywhere among the arguments


class Invocation:
    def __init__(self, *, as_json: bool, plain: bool, home: str | None) -> None:
        self.as_json = as_json
        self._plain = plain
        self._home = home

    @property
    def home(self) -> "Home":
        from pipo_runner.home import Home

        return Home.at(self._home)

    @functools.cached_property
    def engine(self) -> "EngineLink":
        from pipo_cli.engine.link import EngineLink

        return EngineLink(self)

    def print_json(self, value: Any, *, indent: bool = True) -> None:
        from pipo_lang.values import write_json, write_json_indented

        click.echo(write_json_indented(value) if indent else write_json(value))

    def is_decorated(self, *, err: bool = False) -> bool:
        return is_decorated(sys.stderr if err else sys.stdout, plain=self._plain or self.as_json)

    def say(self, line: str = "", *, colour: str | None = None, err: bool = False) -> None:
        """One line for people. Control characters are escaped; colour shows only on a terminal."""
        text = printable(line)
        if colour and self.is_decorated(err=err):
            text = click.style(text, fg=colour)
        click.echo(text, err=err)

    def announce(self, mood: Mood, line: str, *, err: bool = False) -> None:
        """Like `say`, after a symbol if the stream is decorated."""
        lead = f"{symbol(mood)} " if self.is_decorated(err=err) else ""
        click.echo(lead + printable(line), err=err)

    def hint(self, advice: str) -> None:
        self.say(f"hint: {advice}", colour="cyan", err=True)


def common_options(command: Callable[..., int | None]) -> Callable[..., int | None]:
    """Add --json, --plain and --home. The command gets an `Invocation` as its first argument."""

    @click.option("--json", "as_json", is_flag=True, help="Print JSON, errors included.")
    @click.option("--plain", is_flag=True, help="No colour or symbols.")
    @click.option(
        "--home",
        envvar="PIPO_HOME",
        type=click.Path(readable=False),
        metavar="DIR",
        help="Pipo's state. Default: $PIPO_HOME, else ~/.pipo.",
    )
    @functools.wraps(command)
    def with_invocation(as_json: bool, plain: bool, home: str | None, **others: Any) -> int | None:
        plain = plain or click.get_current_context().obj == PLAIN
        return command(Invocation(as_json=as_json, plain=plain, home=home), **others)

    return with_invocation
