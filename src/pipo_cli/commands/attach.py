"""`pipo attach`."""

import click

from pipo_cli.invocation import Invocation
from pipo_cli.operating.target import complete_name, operating_options, print_envelope

__all__ = ["attach"]


@click.command()
@click.argument("name", required=False, shell_complete=complete_name)
@operating_options
def attach(invocation: Invocation, name: str | None) -> int:
    """Have the engine look for runners now: supervise the live ones, and replace the dead.

    An engine does this as it starts, so it is needed only for one that did not answer then.

    \b
    Examples:
      pipo attach
      pipo attach orders
    """
    results = invocation.engine.change("attach", {"name": name})["results"]
    has_failed = any(each["outcome"] == "failed" for each in results)
    if invocation.as_json:
        print_envelope(invocation, {"ok": not has_failed, "results": results})
        return has_failed
    for each in results:
        invocation.say(f"{each['name']}: {each['outcome']} ({each['message']})")
        if hint := each.get("hint"):
            invocation.hint(hint)
    if not results:
        invocation.say("there is no runner to attach")
    return has_failed
