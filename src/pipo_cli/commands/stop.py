"""`pipo stop`."""

import click

from pipo_cli.engine.waiting import NoEngine
from pipo_cli.invocation import Invocation
from pipo_cli.operating.target import Target, on_pipeline

__all__ = ["stop"]


@click.command()
@on_pipeline
@click.option("--now", is_flag=True, help="Do not finish anything first.")
def stop(invocation: Invocation, target: Target, now: bool) -> None:
    """Ask a pipeline to finish what is running and end. This does not wait for that.

    Packets that are still pending resume at the next `pipo start`. No engine starts it by itself.

    \b
    Examples:
      pipo stop orders
      pipo stop orders --now
    """
    op, args = ("stop", {"now": True}) if now else ("drain", {})
    try:
        request = {"name": target.name, "by": "cli", **args}
        result = invocation.engine.change(op, request, label=f"stopping {target.name}")
        state = "draining" if result["state"] == "stopping" else result["state"]
    except NoEngine as why:
        invocation.engine.do_without(why)
        result = target.change(op)
        state = result["state"]
    if not target.printed_json({"result": result}):
        invocation.announce("ok", f"{target.name} is {state}")
