"""The `pipod` command: the engine, in the foreground."""

import os
import signal
import sys
from typing import TYPE_CHECKING, Any, NoReturn

import click

from pipo_lang.errors import PipoError, lone_error
from pipo_runner.home import ENGINE, Home
from pipo_runner.printable import printable

if TYPE_CHECKING:
    from pipo_engine.engine import Engine
    from pipo_engine.running import EngineSetting

__all__ = ["main"]


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("files", nargs=-1, type=click.Path(readable=False))
@click.option(
    "--home", envvar="PIPO_HOME", metavar="DIR", help="Default: $PIPO_HOME, else ~/.pipo."
)
@click.option(
    "--listen",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help="The port for webhooks and the API. 0 takes a free one. Default: no gateway.",
)
@click.option("--host", metavar="ADDRESS", help="Where it listens. Default: 127.0.0.1.")
@click.option("--ttl", metavar="TIME", help="End its pipelines and stop after this long.")
@click.option("--idle", metavar="TIME", help="Stop after this long with nothing to do, or `never`.")
@click.option("--workspace", metavar="DIR", help="The folder of its pipelines.")
# These two are how `pipo` starts it.
@click.option("--usual-port", type=click.IntRange(0, 65535), hidden=True)
@click.option("--background", is_flag=True, hidden=True)
@click.version_option(package_name="pipo-pipelines", message="pipod %(version)s")
def pipod(
    files: tuple[str, ...],
    home: str | None,
    workspace: str | None,
    usual_port: int | None,
    background: bool,
    **flags: Any,
) -> None:
    """Run the engine: supervise the pipelines of a home, and start FILES.

    The options replace those of config.yaml. The first SIGINT or SIGTERM drains the pipelines
    that are not detached, and the next engine starts them again. A second stops them at once.

    \b
    Examples:
      pipod --listen 4747 --idle never
      pipod --listen 0 orders.pipo
    """
    import trio

    from pipo_engine.running import EngineSetting
    from pipo_mcp.mounting import FOR_AGENTS
    from pipo_runner.config.loading import load_config
    from pipo_runner.log_file import OwnLog

    given = {name: value for name, value in flags.items() if value is not None}
    at = Home.at(home)
    setting = EngineSetting(
        home=at,
        own_log=OwnLog(at.log_of(ENGINE)) if background else None,
        config=load_config(at, engine_flags=given),
        environ=os.environ,
        usual_port=usual_port,
        workspace=workspace and os.path.abspath(workspace),
        files=[os.path.abspath(file) for file in files],
        extension=FOR_AGENTS,
    )
    with lone_error():
        engine = trio.run(_run_until_signalled, setting)
    if engine.ending == "restart":
        _start_again(engine, setting, given)


async def _run_until_signalled(setting: "EngineSetting") -> "Engine":
    import trio

    from pipo_engine.running import run_engine

    with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
        return await run_engine(setting, signals)


def _start_again(engine: "Engine", setting: "EngineSetting", flags: dict[str, Any]) -> NoReturn:
    """With the code and the config that are now on disk, as the same process on the same port."""
    flags = flags | {"home": setting.home.path}
    if engine.workspace_from == "flag":  # else it has since been set, and saved in the config
        flags["workspace"] = engine.workspace
    if setting.config.engine.listen == 0:
        flags["listen"] = engine.presence.listen
    elif setting.usual_port is not None:
        flags["usual-port"] = engine.presence.listen
    words = [f"--{name}={value}" for name, value in flags.items() if value is not None]
    words += ["--background"] if setting.own_log else []
    os.execv(sys.executable, [sys.executable, "-P", "-m", "pipo_cli.daemon", *words])


def main() -> int:
    try:
        pipod.main(prog_name="pipod", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        return 2
    except click.Abort:
        return 130
    except OSError as error:
        click.echo(f"pipod: {error}", err=True)
        return 1
    except PipoError as error:
        for line in f"pipod: {error.message}\nhint: {error.hint}".splitlines():
            click.echo(printable(line), err=True)
        # A service manager is told not to try again after a 2.
        return 2 if error.code in ("config", "conflict") else 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
