"""Have the engine start a pipeline, and say what a person needs to know next."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress

import click

from pipo_cli.decoration import Mood
from pipo_cli.invocation import Invocation
from pipo_cli.operating.addresses import input_lines, needs_the_gateway
from pipo_cli.operating.options import PAUSED, time_span
from pipo_cli.operating.statuses import pause_line
from pipo_cli.operating.target import Target
from pipo_cli.reporting import diagnostic_from, refusal, show_diagnostics
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.home import Home
from pipo_runner.operations.handling import OperationError

__all__ = ["launch", "launch_options"]

_OPTIONS = (
    click.option(
        "--ttl", type=time_span, metavar="TIME", help="End it after this long, such as 30m or 8h."
    ),
    click.option(
        "--detached/--no-detached",
        default=None,
        help="Whether it goes on running when the engine stops.",
    ),
    click.option(
        "--listen",
        type=click.IntRange(1, 65535),
        metavar="PORT",
        help="A port of its own for http inputs, in place of the file's.",
    ),
    PAUSED,
)


def launch_options(command: Callable[..., int | None]) -> Callable[..., int | None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def launch(invocation: Invocation, op: str, args: dict[str, Value], *, label: str) -> None:
    try:
        info = invocation.engine.change(op, args, label=label)
    except OperationError as error:
        if not (found := error.extra.get("diagnostics")):
            raise
        raise refusal(invocation, found[0]["file"], map(diagnostic_from, found)) from None
    target = Target(invocation, info["name"])
    if target.printed_json({"result": info}):
        return
    if warnings := info["diagnostics"]:
        show_diagnostics(invocation, info["file"], map(diagnostic_from, warnings), err=True)
    status = {}
    with suppress(PipoError):  # it has started, whatever happens now
        status = target.read("status")
    state = status.get("status") or info["status"] or info["state"]
    traits = [f"v{info['version']}", *_traits(info)]
    mood: Mood = "ok" if state == "active" else "warning"
    invocation.announce(mood, f"{target.name} is {state} ({', '.join(traits)})")
    for line in _facts(invocation, info, status):
        invocation.say(line)
    if info["detached"] and needs_the_gateway(status.get("input") or ""):
        invocation.hint(
            "with no port of its own, it takes no webhooks while the engine is down; "
            f"`pipo restart {target.name} --listen <port>` gives it one"
        )


def _traits(info: Value) -> Iterator[str]:
    if info["pid"]:
        yield f"process {info['pid']}"
    if info["detached"]:
        yield "detached"
    if info["ttl"]:
        yield f"ends after {info['ttl']}"


def _facts(invocation: Invocation, info: Value, status: Value) -> Iterator[str]:
    if status.get("input"):
        home = invocation.home
        yield from input_lines(home, status["input"], public_url=_public_url(home))
    if status.get("paused_reason"):
        yield pause_line(status)
    yield f"log: {info['log']} (`pipo logs {info['name']} -f` follows it)"


def _public_url(home: Home) -> str | None:
    if os.path.exists(home.config_file):
        from pipo_runner.config.loading import load_config

        with suppress(PipoError):
            return load_config(home).engine.public_url
    return None
