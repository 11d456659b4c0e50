"""`pipo restart`."""

import click

from pipo_cli.invocation import Invocation
from pipo_cli.operating.launching import launch, launch_options
from pipo_cli.operating.target import Target, on_pipeline
from pipo_lang.values import Value

__all__ = ["restart"]


@click.command()
@on_pipeline
@launch_options
def restart(invocation: Invocation, target: Target, **options: Value) -> None:
    """Drain a pipeline, then start it from its file. It keeps --listen and --detached.

    If the file has errors, the pipeline goes on as it is.

    \b
    Examples:
      pipo restart orders
      pipo restart orders --ttl 8h
    """
    args = {"name": target.name, "by": "cli", **options}
    launch(invocation, "restart", args, label=f"restarting {target.name}")
