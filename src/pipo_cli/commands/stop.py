"""`pipo stop`."""

import click

from pipo_cli.engine.waiting import NoEngine, ticks
from pipo_cli.invocation import Invocation
from pipo_cli.operating.target import Target, on_pipeline
from pipo_cli.spinner import spinner
from pipo_lang.errors import PipoError
from pipo_runner.control.registry import Entry, read_entry

__all__ = ["stop"]

_PATIENCE_S = 3600


@click.command()
@on_pipeline
@click.option("--now", is_flag=True, help="Do not finish anything first.")
@click.option("--wait", is_flag=True, help="Return only once it has ended.")
def stop(invocation: Invocation, target: Target, now: bool, wait: bool) -> None:
    """Ask a pipeline to finish what is running and end. No engine starts it again by itself.

    Packets that are still pending resume at the next `pipo start`.

    \b
    Examples:
      pipo stop orders
      pipo stop orders --wait
      pipo stop orders --now
    """
    label = f"stopping {target.name}"
    op, args = ("stop", {"now": now}) if now or wait else ("drain", {})
    try:
        request = {"name": target.name, "by": "cli", **args}
        result = invocation.engine.change(op, request, label=label)
        state = "draining" if result["state"] == "stopping" else result["state"]
    except NoEngine as why:
        invocation.engine.do_without(why)
        invocation.home.require_pipeline(target.name)
        entry = read_entry(invocation.home, target.name) if wait else None
        result = target.change("stop" if now else "drain")
        if entry:
            with spinner(invocation, label):
                _wait_for_end(entry)
            result |= {"state": "stopped"}
        state = result["state"]
    if not target.printed_json({"result": result}):
        invocation.announce("ok", f"{target.name} is {state}")


def _wait_for_end(entry: Entry) -> None:
    if all(entry.is_alive for _ in ticks(_PATIENCE_S)):
        message = f"{entry.pipeline} is still draining after an hour"
        raise PipoError("timeout", message, hint=f"`pipo stop {entry.pipeline} --now` ends it")
