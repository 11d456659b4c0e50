"""`pipo pause`."""

import click

from pipo_cli.invocation import Invocation
from pipo_cli.operating.target import Target, on_pipeline

__all__ = ["pause"]


@click.command()
@on_pipeline
def pause(invocation: Invocation, target: Target) -> None:
    """Hold every packet where it is. New ones are still accepted, and wait.

    The pause lasts until `pipo resume`, also across restarts.

    \b
    Examples:
      pipo pause orders
    """
    result = target.change("pause")
    if not target.printed_json({"result": result}):
        invocation.announce("ok", f"{target.name} is {'already ' * result['already']}paused")
