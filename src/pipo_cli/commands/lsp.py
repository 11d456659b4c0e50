"""`pipo lsp`."""

import click

from pipo_cli.invocation import Invocation, common_options

__all__ = ["lsp"]


@click.command()
@click.option("--stdio", is_flag=True, expose_value=False, help="The default, and the only way.")
@click.option("--clientProcessId", hidden=True, expose_value=False)  # some editors add it
@common_options
def lsp(invocation: Invocation) -> int:
    """Serve an editor as its language server, over standard input and output.

    The editor starts this command itself. It then shows the findings of `pipo check` as you type,
    and offers completion, hover help, definitions, renaming, quick fixes and formatting.

    \b
    Example:
      pipo lsp --stdio
    """
    from pipo_cli.language_server.serving import serve

    return serve(invocation.home)
