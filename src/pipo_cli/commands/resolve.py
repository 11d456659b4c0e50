"""`pipo resolve`."""

from collections.abc import Sequence

import click

from pipo_cli.invocation import Invocation
from pipo_cli.operating.cells import counted
from pipo_cli.operating.older_versions import hint_afterwards
from pipo_cli.operating.options import BY, CURRENT
from pipo_cli.operating.target import Target, on_pipeline

__all__ = ["resolve"]


@click.command()
@on_pipeline
@click.argument("ids", nargs=-1, required=True)
@click.option(
    "--action",
    required=True,
    type=click.Choice(["retry", "dead_letter", "drop"]),
    help="What to do.",
)
@CURRENT
@click.option("--reason", help="Why, for the record.")
@BY
def resolve(
    invocation: Invocation,
    target: Target,
    ids: Sequence[str],
    action: str,
    current: bool,
    reason: str | None,
    by: str,
) -> None:
    """Decide what becomes of blocked or escalated packets.

    \b
    Examples:
      pipo resolve orders 01JGZ8Q4M7X2V5T9RB3NKD6WCE --action retry --current
      pipo resolve orders 01JGZ8Q4M7X2V5T9RB3NKD6WCE --action drop --reason "test order"
    """
    result = target.change(
        "resolve", ids=ids, action=action, current=current, reason=reason, by=by, by_kind="human"
    )
    if target.printed_json({"result": result}):
        return
    invocation.announce("ok", f"resolved {counted(len(result['resolved']), 'packet')}")
    for packet in result["resolved"]:
        invocation.say(f"  {packet['packet_id']}  {packet['state']}")
    if action == "retry":
        hint_afterwards(invocation, result)
