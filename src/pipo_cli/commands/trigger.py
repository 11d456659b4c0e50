"""`pipo trigger`."""

import click

from pipo_cli.invocation import Invocation
from pipo_cli.operating.target import Target, on_pipeline

__all__ = ["trigger"]


@click.command()
@on_pipeline
@click.option("--input", "input_", metavar="NAME", help="Which input, if several are timed.")
def trigger(invocation: Invocation, target: Target, input_: str | None) -> None:
    """Fire a running pipeline's schedule, system sample, poll or crawl now.

    \b
    Examples:
      pipo trigger nightly-report
      pipo trigger news --input feed
    """
    result = target.change("trigger", input=input_)
    if not target.printed_json({"result": result}):
        invocation.announce("ok", f"triggered {result['input']} of {target.name}")
