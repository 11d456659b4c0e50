"""`pipo status`."""

import time

import click

from pipo_cli.engine.waiting import NoEngine
from pipo_cli.invocation import Invocation
from pipo_cli.operating.statuses import as_status, show_details, show_spending, show_statuses
from pipo_cli.operating.target import Target, complete_name, engine_options, print_envelope

__all__ = ["status"]


@click.command()
@click.argument("name", required=False, shell_complete=complete_name)
@click.option("--watch", is_flag=True, help="Print it again every 2 seconds.")
@engine_options
def status(invocation: Invocation, name: str | None, watch: bool) -> None:
    """Show the state and counts of every pipeline, or of one in detail.

    \b
    Examples:
      pipo status
      pipo status orders --watch
    """
    _show(invocation, name)
    while watch:
        time.sleep(2)
        if not invocation.as_json:
            invocation.say()
        invocation.engine.look_again()
        _show(invocation, name)


def _show(invocation: Invocation, name: str | None) -> None:
    engine = invocation.engine
    try:
        found = engine.read("statuses", name=name)
        statuses = [as_status(each) for each in found["pipelines"]]
    except NoEngine as why:
        from pipo_cli.operating.gathering import gather_statuses

        engine.do_without(why)
        found = gather_statuses(invocation, name)
        statuses = found["pipelines"]
    if invocation.as_json:
        print_envelope(invocation, found, indent=False)
    elif not statuses:
        home = invocation.home.path
        invocation.say(f"no pipeline has run in {home}; start one with `pipo start <file>`")
    else:
        show_statuses(invocation, statuses)
        show_spending(invocation, found["agent_budget"])
        if name is not None:
            show_details(Target(invocation, name), statuses[0])
    engine.say_if_down()
