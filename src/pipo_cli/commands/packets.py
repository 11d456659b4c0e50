"""`pipo packets`."""

import typing

import click

from pipo_cli.invocation import Invocation
from pipo_cli.operating.cells import age, error_text, step_name
from pipo_cli.operating.options import AFTER, LIMIT
from pipo_cli.operating.tables import show_page
from pipo_cli.operating.target import Target, on_pipeline
from pipo_runner.operations.arguments import ListedState

__all__ = ["packets"]


@click.command()
@on_pipeline
@click.option("--state", type=click.Choice(typing.get_args(ListedState)), help="Only this state.")
@LIMIT
@AFTER
def packets(
    invocation: Invocation, target: Target, state: str | None, limit: int | None, after: str | None
) -> None:
    """List a pipeline's packets, newest first.

    \b
    Examples:
      pipo packets orders
      pipo packets orders --state rejected --limit 10
    """
    page = target.read("packets", state=state, limit=limit, after=after)
    if target.printed_json(page):
        return
    rows = [
        [
            packet["packet_id"],
            packet["state"],
            step_name(packet["node"]),
            f"v{packet['version']}",
            str(packet["attempt"]),
            age(packet["received_at"]),
            age(packet["updated_at"]),
            error_text(packet["error"]),
        ]
        for packet in page["packets"]
    ]
    headings = ["PACKET", "STATE", "NODE", "VER", "ATT", "RECEIVED", "UPDATED", "ERROR"]
    show_page(target, page, headings, rows, f"{state} packet" if state else "packet")
