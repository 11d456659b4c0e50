"""`pipo mcp stdio`."""

import os
import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import click

from pipo_lang.errors import PipoError
from pipo_lang.values import Value

if TYPE_CHECKING:
    from pipo_mcp.stdio import Door
    from pipo_runner.home import Home

__all__ = ["stdio"]


@click.command()
@click.option(
    "--scope",
    type=click.Choice(["read", "operate", "edit", "author"]),
    help="What the agent may do. Default: read.",
)
@click.option("--pipelines", metavar="A,B", help="The only pipelines that it sees. Default: all.")
@click.option("--name", help="What its actions are recorded under. Default: stdio.")
@click.option("--token-env", metavar="VARIABLE", help="Act as the static token in this variable.")
@click.option(
    "--home",
    envvar="PIPO_HOME",
    metavar="DIR",
    help="Pipo's state. Default: $PIPO_HOME, else ~/.pipo.",
)
def stdio(
    scope: str | None,
    pipelines: str | None,
    name: str | None,
    token_env: str | None,
    home: str | None,
) -> None:
    """Serve MCP on standard input and output, for a client that launches commands.

    It starts the engine whenever a request needs one, and ends when its input closes.

    \b
    Examples:
      pipo mcp stdio --scope operate --pipelines people
      pipo mcp stdio --token-env PIPO_MCP_TOKEN
    """
    from pipo_mcp.stdio import relay
    from pipo_runner.home import Home

    at = Home.at(home)
    if token_env is None:
        names = None if pipelines is None else [each.strip() for each in pipelines.split(",")]
        grant = {"name": name or "stdio", "scope": scope or "read", "pipelines": names}
        token_for = _lent_tokens(at, grant | {"pid": os.getpid()})
    elif (scope, pipelines, name) == (None, None, None):
        token_for = _static_token(token_env)
    else:
        raise click.UsageError("a static token has its own name, scope and pipelines")
    # Not `sys.stdin`: Python cannot exit while a thread waits in that one.
    source = open(0, "rb", closefd=False)  # noqa: SIM115
    with open(1, "wb", buffering=0, closefd=False) as sink:
        relay(partial(_door, at, token_for), source, sink)


def _static_token(variable: str) -> Callable[[str], str]:
    token = os.environ.get(variable, "").strip()
    if not re.fullmatch(r"[ -~]+", token):
        # Never quoted: the token itself may have been given in place of its variable.
        raise PipoError(
            "config",
            "the variable that --token-env names holds no token",
            hint="give the variable's name, and set it in the client's entry for this server",
        )
    return lambda engine_id: token


def _lent_tokens(home: "Home", grant: dict[str, Value]) -> Callable[[str], str]:
    """An engine forgets such a token when it ends, so each one is asked for its own."""
    from pipo_runner.control.client import ask_process
    from pipo_runner.home import ENGINE

    @lru_cache(maxsize=1)
    def token_for(engine_id: str) -> str:
        return str(ask_process(home, ENGINE, "lend_mcp_token", grant, is_read=True)["token"])

    return token_for


def _door(home: "Home", token_for: Callable[[str], str]) -> "Door":
    from pipo_cli.engine.starting import ready_engine
    from pipo_mcp.stdio import Door
    from pipo_runner.home import ENGINE

    presence = ready_engine(home, {}).found.presence
    if presence.listen is None:
        raise PipoError(
            "unavailable",
            "the engine runs with no gateway, and so without MCP",
            hint="set engine.listen in config.yaml, then `pipo engine restart`",
        )
    return Door(home.inlet_of(ENGINE), presence.listen, token_for(presence.engine_id))
