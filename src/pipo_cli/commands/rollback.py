"""`pipo rollback`."""

import click

from pipo_cli.invocation import Invocation
from pipo_cli.operating.applying import put_in_force
from pipo_cli.operating.target import Target, on_pipeline

__all__ = ["rollback"]


@click.command()
@on_pipeline
@click.argument("version")
def rollback(invocation: Invocation, target: Target, version: str) -> None:
    """Put an earlier version in force again, under a new number. The file is not touched.

    \b
    Examples:
      pipo rollback orders v2
    """
    label = f"{target.name} v{version.removeprefix('v')}"
    put_in_force(target, "rollback", file=label, args={"version": version, "by": "cli"})
