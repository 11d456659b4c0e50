"""`pipo apply`."""

import os
from contextlib import suppress

import click

from pipo_cli.approved import only_if_approved
from pipo_cli.discovery import find_pipeline
from pipo_cli.invocation import Invocation
from pipo_cli.operating.applying import put_in_force
from pipo_cli.operating.options import BY
from pipo_cli.operating.target import Target, operating_options
from pipo_cli.reporting import refusal
from pipo_lang.loading import YamlError, load, source_text
from pipo_runner.edited_file import EditedFile

__all__ = ["apply"]


@click.command()
@click.argument("file", type=click.Path(readable=False))
@click.option("--reason", help="Why, as `pipo history` will show it.")
@BY
@operating_options
def apply(invocation: Invocation, file: str, reason: str | None, by: str) -> None:
    """Give a running pipeline its edited file, as a new version.

    New packets use it at once, and pending ones finish on their own version. The runner restarts
    only for a change that needs it, such as another input.

    \b
    Examples:
      pipo apply orders.pipo --reason "retry on 503"
    """
    with only_if_approved(find_pipeline(file), invocation.home) as (file, _):
        source = EditedFile.read(file).source
    target = Target(invocation, _name_in(invocation, file, source))
    args = {
        "source": source_text(source),
        "file": os.path.abspath(file),
        "reason": reason,
        "by": by,
    }
    put_in_force(target, "apply", file=file, args=args)


def _name_in(invocation: Invocation, file: str, source: bytes) -> str:
    with suppress(YamlError):
        definition = load(source).value
        if isinstance(definition, dict) and isinstance(name := definition.get("name"), str):
            return name

    # The runner checks the file. Only when there is none to ask is the compiler needed here.
    from pipo_runner.compiler.files import compile_file

    compiled = compile_file(file, home=invocation.home, source=source)
    raise refusal(invocation, file, compiled.diagnostics)
