"""`pipo run`."""

import os

import click

from pipo_cli.approved import only_if_approved
from pipo_cli.discovery import find_pipeline
from pipo_cli.operating.options import PAUSED
from pipo_cli.reporting import diagnostic_text, shown_path
from pipo_lang.errors import PipoError
from pipo_runner.compiler.child import prepare_start_in_child
from pipo_runner.home import Home

__all__ = ["run"]


@click.command()
@click.argument("file", type=click.Path(readable=False))
@click.option(
    "--listen",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help="The port for http inputs, in place of the file's. 0 takes a free one.",
)
@click.option(
    "--env-allow", default="", metavar="A,B", help="Variables that expressions may read as env.A."
)
@click.option(
    "--current", is_flag=True, help="Move pending packets to the version that is starting."
)
@PAUSED
@click.option(
    "--home", envvar="PIPO_HOME", metavar="DIR", help="Where journals live. Default: ~/.pipo."
)
def run(
    file: str, listen: int | None, env_allow: str, current: bool, paused: bool, home: str | None
) -> int:
    """Run one pipeline in the foreground, with its log on standard error.

    Ctrl-C stops intake and finishes the pending packets. A second Ctrl-C stops at once,
    and they resume at the next start. `pipo start` runs it in the background instead.

    \b
    Examples:
      pipo run orders.pipo
      pipo run orders --listen 8787
    """
    with only_if_approved(find_pipeline(file), Home.at(home)) as (file, snapshot):
        start = prepare_start_in_child(file, home=Home.at(home), confined_to=snapshot)
    diagnostics, plan, config, bots = start
    for found in diagnostics:
        click.echo(diagnostic_text(shown_path(file), found), err=True)
    if plan is None:
        raise PipoError("invalid_pipeline", f"{file} has errors", hint="fix them and run it again")

    # Imported only now, so that the runner and the compiler are never in memory together.
    from pipo_runner.live.foreground import run_in_foreground
    from pipo_runner.live.setting import Setting

    allowed = [name.strip() for name in env_allow.split(",")]
    setting = Setting(
        home=Home.at(home),
        environ=os.environ,
        config=config,
        bots=bots,
        env_allow=allowed,
        listen=listen,
        current=current,
        paused=paused,
    )
    return 2 if run_in_foreground(plan, setting) == "failed" else 0
