"""`pipo logs`."""

import os
import re
import time
from collections.abc import Iterator

import click

from pipo_cli.invocation import Invocation
from pipo_cli.operating.target import complete_name, engine_options
from pipo_cli.service.marker import service_of
from pipo_lang.errors import PipoError
from pipo_lang.values import write_json
from pipo_runner.history.logs import read_after
from pipo_runner.home import ENGINE, Home, is_pipeline_name
from pipo_runner.printable import printable

__all__ = ["logs"]

_POLL_S = 0.25


@click.command()
@click.argument("name", shell_complete=complete_name)
@click.option("--follow", "-f", is_flag=True, help="Go on printing lines as they are written.")
@click.option("--node", metavar="ID", help="Only the lines that name this node.")
@engine_options
def logs(invocation: Invocation, name: str, follow: bool, node: str | None) -> None:
    """Print the log of a pipeline that the engine started, or with `engine` the engine's own.

    \b
    Examples:
      pipo logs orders -f
      pipo logs orders --node enrich
      pipo logs engine
    """
    path, engine = _log_of(invocation.home, name), invocation.engine
    if name == ENGINE and (service := service_of(invocation.home)):
        invocation.hint(f"the service logs elsewhere: `{service.log_command}`")
    engine.note_if_absent()
    engine.say_if_down(err=True)
    wanted = re.compile(rf"(?<![\w-]){re.escape(node)}(?![\w-])" if node else "")
    for batch in _batches(path, follow=follow):
        if not (lines := [line for line in batch if wanted.search(line)]):
            continue
        if invocation.as_json:
            engine.look_again()
            fields = {"pipeline": name, "engine": engine.state}
            click.echo("\n".join(write_json(fields | {"line": line}) for line in lines))
        else:
            click.echo("\n".join(map(printable, lines)))


def _batches(path: str, *, follow: bool) -> Iterator[list[str]]:
    read = read_after(path, 0)
    while read.lines or follow:
        yield read.lines
        if not read.lines:
            time.sleep(_POLL_S)
        read = read_after(path, read.next, read.file)


def _log_of(home: Home, name: str) -> str:
    path = home.log_of(name)
    if (name == ENGINE or is_pipeline_name(name)) and os.path.exists(path):
        return path
    if name != ENGINE:
        home.require_pipeline(name)
        hint = f"`pipo run` logs to its terminal; after `pipo start {name}` there is a file"
    elif service := service_of(home):
        hint = f"the service logs elsewhere: `{service.log_command}`"
    else:
        hint = "`pipod` logs to its terminal; after `pipo engine start` there is a file"
    raise PipoError("not_found", f"there is no log at {path}", hint=hint)
