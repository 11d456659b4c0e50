"""`pipo diff`."""

import click

from pipo_cli.invocation import Invocation
from pipo_cli.operating.target import Target, on_pipeline

__all__ = ["diff"]

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command()
@on_pipeline
@click.argument("old")
@click.argument("new")
def diff(invocation: Invocation, target: Target, old: str, new: str) -> None:
    """Compare the pipeline file of two versions, and name the modules and schemas that differ.

    \b
    Examples:
      pipo diff orders v2 v3
    """
    result = target.read("diff", **{"from": old, "to": new})
    if target.printed_json(result):
        return
    if result["identical"]:
        invocation.say(f"v{result['from']} and v{result['to']} have the same text")
    for line in result["diff"].split("\n")[:-1]:
        invocation.say(line, colour=_COLOURS.get(line[:1]))
    for name in result["files_changed"]:
        invocation.say(f"{name} differs")
