"""The pipeline that a command names, and the arguments that such commands share."""

import functools
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

from pipo_cli.decoration import is_switched_on
from pipo_cli.engine.waiting import NoEngine
from pipo_cli.invocation import Invocation, common_options
from pipo_cli.operating.progress import ProgressLine
from pipo_lang.values import Value
from pipo_runner.control.client import Answer, ask, ask_journal
from pipo_runner.home import Home

__all__ = [
    "Target",
    "complete_name",
    "engine_options",
    "on_pipeline",
    "operating_options",
    "print_envelope",
]

Command = Callable[..., int | None]


class Target:
    def __init__(self, invocation: Invocation, name: str) -> None:
        self.invocation = invocation
        self.name = name

    def read(self, op: str, /, **args: Value) -> Value:
        """The result, with its `source`: the runner, or the journal if none is up."""
        engine, home = self.invocation.engine, self.invocation.home
        try:
            result, source = Answer(**engine.read("ask", name=self.name, op=op, args=args))
        except NoEngine as why:
            engine.do_without(why)
            result, source = ask(home, self.name, op, args, environ=os.environ)
        if result.get("withheld") and engine.has_answered:
            # This shell may have the secrets that the engine lacks.
            result = ask_journal(home, self.name, op, args, environ=os.environ)
        return {**result, "source": source}

    def change(self, op: str, /, **args: Value) -> Value:
        engine, request = self.invocation.engine, {"name": self.name, "op": op, "args": args}
        with ProgressLine(self.invocation, op) as progress:
            try:
                return engine.change("ask", request, progress=progress)["result"]
            except NoEngine as why:
                engine.do_without(why)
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
    invocation.print_json({"ok": True, "engine": invocation.engine.state, **fields}, indent=indent)


def complete_name(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    with suppress(OSError):
        home = Home.at(context.params.get("home"))
        return [name for name in home.pipeline_names() if name.startswith(typed)]
    return []


def engine_options(command: Command) -> Command:
    """The common options, and --no-engine."""

    @click.option(
        "--no-engine",
        is_flag=True,
        help="Do not use or start the engine. Also set by PIPO_NO_ENGINE=1.",
    )
    @common_options
    @functools.wraps(command)
    def with_choice(invocation: Invocation, no_engine: bool, **others: Any) -> int | None:
        if no_engine:
            invocation.engine.declined_by = "--no-engine"
        elif is_switched_on("PIPO_NO_ENGINE"):
            invocation.engine.declined_by = "PIPO_NO_ENGINE"
        return command(invocation, **others)

    return with_choice


def operating_options(command: Command) -> Command:
    """As `engine_options`, and a last line of text says if the command did without the engine."""

    @engine_options
    @functools.wraps(command)
    def with_last_line(invocation: Invocation, **others: Any) -> int | None:
        exit_code = command(invocation, **others)
        invocation.engine.say_if_down()
        return exit_code

    return with_last_line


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
