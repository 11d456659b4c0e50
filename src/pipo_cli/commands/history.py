"""`pipo history`."""

import click

from pipo_cli.invocation import Invocation
from pipo_cli.operating.cells import age, number
from pipo_cli.operating.tables import show_table
from pipo_cli.operating.target import Target, on_pipeline

__all__ = ["history"]


@click.command()
@on_pipeline
def history(invocation: Invocation, target: Target) -> None:
    """List a pipeline's versions, newest first. A star marks the one that is running.

    \b
    Examples:
      pipo history orders
    """
    result = target.read("versions")
    if target.printed_json(result):
        return
    rows = [
        [
            f"v{each['version']}{'*' * (each['version'] == result['current'])}",
            age(each["created_at"]),
            each["author"],
            number(each["pending"]),
            each["hash"][:12],
            each["reason"] or "",
        ]
        for each in result["versions"]
    ]
    headings = ["VER", "CREATED", "AUTHOR", "PENDING", "HASH", "REASON"]
    show_table(invocation, headings, rows, numeric={"PENDING"})
