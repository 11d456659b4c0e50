"""`pipo status`."""

import time

import click

from pipo_cli.invocation import Invocation
from pipo_cli.operating.spending import Spending
from pipo_cli.operating.statuses import show_details, show_statuses, status_of, status_or_fault
from pipo_cli.operating.target import Target, complete_name, operating_options, print_envelope

__all__ = ["status"]


@click.command()
@click.argument("name", required=False, shell_complete=complete_name)
@click.option("--watch", is_flag=True, help="Print it again every 2 seconds.")
@operating_options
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
        _show(invocation, name)


def _show(invocation: Invocation, name: str | None) -> None:
    home, spending = invocation.home, Spending(invocation)
    if name is None:
        statuses = [status_or_fault(home, each, spending) for each in home.pipeline_names()]
    else:
        statuses = [status_of(home, name, spending)]
    if invocation.as_json:
        fields = {"pipelines": statuses, "agent_budget": spending.of_home}
        print_envelope(invocation, fields, indent=False)
    elif not statuses:
        invocation.say(f"no pipeline has run in {home.path}; start one with `pipo run <file>`")
    else:
        show_statuses(invocation, statuses)
        spending.show()
        if name is not None:
            show_details(Target(invocation, name), statuses[0])
