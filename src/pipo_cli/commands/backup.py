"""`pipo backup`."""

import os

import click

from pipo_cli.invocation import Invocation
from pipo_cli.operating.progress import ProgressLine
from pipo_cli.operating.target import Target, on_pipeline
from pipo_cli.reporting import shown_path
from pipo_runner import history

__all__ = ["backup"]


@click.command()
@on_pipeline
@click.argument("file", type=click.Path(readable=False))
def backup(invocation: Invocation, target: Target, file: str) -> None:
    """Copy a pipeline's journal to one file. The pipeline may go on running.

    \b
    Examples:
      pipo backup orders orders-monday.db
    """
    file = os.path.abspath(file)
    with ProgressLine(invocation, "backup") as progress:
        size = history.backup(invocation.home, target.name, file, progress)
    if not target.printed_json({"result": {"file": file, "bytes": size}}):
        invocation.announce("ok", f"copied the journal to {shown_path(file)} ({size:,} bytes)")
