"""`pipo ack`."""

import click

from pipo_cli.invocation import Invocation
from pipo_cli.operating.target import Target, on_pipeline

__all__ = ["ack"]


@click.command()
@on_pipeline
@click.argument("packet_id")
def ack(invocation: Invocation, target: Target, packet_id: str) -> None:
    """Confirm that a packet arrived, for a pipeline with `delivered.check: external`.

    \b
    Examples:
      pipo ack orders 01JGZ8Q4M7X2V5T9RB3NKD6WCE
    """
    result = target.change("ack", packet_id=packet_id, by="cli")
    if not target.printed_json({"result": result}):
        acked = "already acked" if result["already"] else "acked"
        invocation.announce("ok", f"{acked} {result['packet_id']} ({result['state']})")
