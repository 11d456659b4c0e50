"""`pipo start`."""

import os

import click

from pipo_cli.discovery import find_pipeline
from pipo_cli.invocation import Invocation
from pipo_cli.operating.launching import launch, launch_options
from pipo_cli.operating.target import operating_options
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.home import is_pipeline_name

__all__ = ["start"]


@click.command()
@click.argument("pipeline", metavar="FILE|FOLDER|NAME", type=click.Path(readable=False))
@launch_options
@operating_options
def start(invocation: Invocation, pipeline: str, **options: Value) -> None:
    """Have the engine run a pipeline in the background, and start it again if it crashes.

    A start by name reads the same file as last time, and keeps --listen and --detached.

    \b
    Examples:
      pipo start orders.pipo
      pipo start orders --detached --listen 8787
    """
    file = _file_meant(invocation, pipeline)
    op, which = ("start_file", {"file": file}) if file else ("start", {"name": pipeline})
    launch(invocation, op, which | options, label=f"starting {pipeline}")


def _file_meant(invocation: Invocation, word: str) -> str | None:
    """None if the word is best taken as a pipeline's name."""
    if not is_pipeline_name(word):
        return os.path.abspath(find_pipeline(word))
    is_known = invocation.home.has_pipeline(word)
    if is_known and not os.path.exists(word):
        return None
    try:
        file = os.path.abspath(find_pipeline(word))
    except PipoError:
        if is_known or not os.path.exists(word):
            return None
        raise
    # A pipeline's folder usually has its name. Standing beside it must not lose its options.
    last = is_known and invocation.engine.read("pipeline", name=word)["file"]
    return None if last and os.path.realpath(last) == os.path.realpath(file) else file
