"""`pipo stop`."""

import click

from pipo_cli.invocation import Invocation
from pipo_cli.operating.target import Target, on_pipeline

__all__ = ["stop"]


@click.command()
@on_pipeline
@click.option("--now", is_flag=True, help="Do not finish anything first.")
def stop(invocation: Invocation, target: Target, now: bool) -> None:
    """Ask a pipeline to finish what is running and end. This does not wait for that.

    Packets that are still pending resume at the next start.

    \b
    Examples:
      pipo stop orders
      pipo stop orders --now
    """
    result = target.change("stop" if now else "drain")
    if not target.printed_json({"result": result}):
        invocation.announce("ok", f"{target.name} is {result['state']}")
