"""`pipo resume`."""

import click

from pipo_cli.invocation import Invocation
from pipo_cli.operating.cells import counted
from pipo_cli.operating.older_versions import hint_afterwards
from pipo_cli.operating.options import CURRENT, confirm
from pipo_cli.operating.target import Target, on_pipeline
from pipo_lang.errors import PipoError

__all__ = ["resume"]


@click.command()
@on_pipeline
@CURRENT
@click.option("--yes", "-y", is_flag=True, help="Go over the day's budget without asking first.")
def resume(invocation: Invocation, target: Target, current: bool, yes: bool) -> None:
    """End a pause. A packet that caused it tries its step again.

    \b
    Examples:
      pipo resume orders
      pipo resume orders --current
    """
    try:
        result = target.change("resume", current=current, over_budget=yes)
    except PipoError as error:
        if error.code != "over_budget":
            raise
        confirm(invocation, f"lift the cap for the rest of the day: {error.message}")
        result = target.change("resume", current=current, over_budget=True)
    if not target.printed_json({"result": result}):
        already = "already " * result["already"]
        invocation.announce("ok", f"{target.name} is {already}{result['state']}")
        if not current:
            return hint_afterwards(invocation, result)
        invocation.say(f"{counted(result['moved'], 'packet')} moved to v{result['version']}")
        if left := result["on_older_versions"]:
            invocation.hint(
                f"{counted(left, 'packet')} stayed behind: blocked, escalated, under way, or at a "
                f"step that v{result['version']} lacks; `pipo resolve` retries or gives up on one"
            )
    return None
