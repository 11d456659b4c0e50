"""The pipeline that a command names, and the arguments that such commands share."""

import functools
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

from pipo_cli.invocation import Invocation, common_options
from pipo_cli.operating.progress import ProgressLine
from pipo_lang.values import Value
from pipo_runner.control.client import ask
from pipo_runner.home import Home

__all__ = ["Target", "complete_name", "on_pipeline", "operating_options", "print_envelope"]

Command = Callable[..., int | None]


class Target:
    def __init__(self, invocation: Invocation, name: str) -> None:
        self.invocation = invocation
        self.name = name

    def read(self, op: str, /, **args: Value) -> Value:
        """The result, with its `source`: the runner, or the journal if none is up."""
        answer = ask(self.invocation.home, self.name, op, args, environ=os.environ)
        return {**answer.result, "source": answer.source}

    def change(self, op: str, /, **args: Value) -> Value:
        with ProgressLine(self.invocation, op) as progress:
            home = self.invocation.home
            return ask(home, self.name, op, args, environ=os.environ, progress=progress).result

    def printed_json(self, fields: dict[str, Value]) -> bool:
        """Print the fields if JSON was asked for. Otherwise the text is up to the caller."""
        if self.invocation.as_json:
            print_envelope(self.invocation, {"pipeline": self.name, **fields})
        return self.invocation.as_json


def print_envelope(
    invocation: Invocation, fields: dict[str, Value], *, indent: bool = True
) -> None:
    invocation.print_json({"ok": True, "engine": "down", **fields}, indent=indent)


def complete_name(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    with suppress(OSError):
        home = Home.at(context.params.get("home"))
        return [name for name in home.pipeline_names() if name.startswith(typed)]
    return []


def operating_options(command: Command) -> Command:
    """The common options, and --no-engine, which is how every such command works so far."""
    no_engine = click.option("--no-engine", is_flag=True, hidden=True, expose_value=False)
    return no_engine(common_options(command))


def on_pipeline(command: Command) -> Command:
    """Add NAME as the first argument. The command gets an `Invocation` and a `Target`.

    It must stand right below `click.command`, since click orders arguments by their decorators.
    """

    @click.argument("name", shell_complete=complete_name)
    @operating_options
    @functools.wraps(command)
    def with_target(invocation: Invocation, name: str, **others: Any) -> int | None:
        return command(invocation, Target(invocation, name), **others)

    return with_target
