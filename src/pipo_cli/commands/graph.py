"""`pipo graph`."""

from typing import Any

import click

from pipo_cli.discovery import find_pipeline
from pipo_cli.invocation import Invocation, common_options
from pipo_cli.mermaid import mermaid_of
from pipo_lang.errors import PipoError
from pipo_lang.loading import YamlError, load
from pipo_lang.model.outline import outline_of
from pipo_runner.edited_file import EditedFile

__all__ = ["graph"]


@click.command()
@click.argument("file", type=click.Path(readable=False))
@common_options
def graph(invocation: Invocation, file: str) -> None:
    """Print a pipeline as a Mermaid flowchart. The file is not checked, so a draft is drawn too.

    \b
    Examples:
      pipo graph orders.pipo > orders.mmd
      pipo graph orders.pipo --json
    """
    steps = _steps_in(find_pipeline(file))
    if invocation.as_json:
        invocation.print_json({"ok": True, "nodes": steps})
        return
    click.echo(mermaid_of(steps))
    named = [edge["node"] for step in steps for edge in step["from"]]
    named += [step["loop"]["back_to"] for step in steps if step["loop"]]
    for name in sorted(set(named) - {step["id"] for step in steps}):
        invocation.announce("warning", f"there is no step {name!r}; its edge is left out", err=True)


def _steps_in(file: str) -> list[dict[str, Any]]:
    try:
        steps = outline_of(load(EditedFile.read(file).source).value)
    except YamlError as error:
        message = f"{file}:{error.position.line}:{error.position.col}: {error.message}"
        raise PipoError("invalid_pipeline", message, hint=error.hint) from None
    if not steps:
        message = f"{file} has no input, nodes or output"
        raise PipoError("invalid_pipeline", message, hint=f"run `pipo check {file}`")
    return steps
