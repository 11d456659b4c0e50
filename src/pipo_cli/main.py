"""The `pipo` command: its subcommands, and how every failure is shown."""

import errno
import os
import pkgutil
import sys
from contextlib import suppress
from itertools import takewhile
from typing import TYPE_CHECKING

import click

from pipo_cli.invocation import PLAIN, Invocation
from pipo_cli.reporting import report_failure
from pipo_lang.errors import PipoError
from pipo_runner.collecting import collect_seldom

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

__all__ = ["main"]

# The summaries stand here so that `pipo --help` need import no subcommand.
_GROUPS = {
    "Write": {
        "new": "Start a pipeline from a template.",
        "templates": "List the templates that `pipo new` can use.",
        "trust": "Let the code from someone else's template run.",
        "generate": "Add a node to an existing pipeline.",
        "fmt": "Put .pipo files in the standard key order and layout.",
        "check": "Find the mistakes in .pipo files, without running them.",
        "test": "Run a pipeline on its fixtures, with no outside effects.",
        "effects": "List the hosts, files, programs and secrets it can reach.",
        "graph": "Print a pipeline as a Mermaid flowchart.",
    },
    "Run": {
        "run": "Run one pipeline in the foreground.",
        "start": "Have the engine run a pipeline in the background.",
        "restart": "Stop a pipeline and start it from its file.",
        "status": "Show the state and counts of pipelines.",
        "logs": "Print or follow the log of a pipeline, or the engine's.",
        "pause": "Hold every packet, and keep accepting new ones.",
        "resume": "End a pause.",
        "stop": "Finish what is running, then end.",
        "backup": "Copy a pipeline's journal, even while it runs.",
    },
    "Packets": {
        "push": "Hand a pipeline one packet.",
        "trigger": "Fire a schedule, poll or crawl now.",
        "packets": "List packets, newest first.",
        "inspect": "Show what each step did to one packet.",
        "dlq": "List, replay or delete dead letters.",
        "resolve": "Retry, dead-letter or drop blocked or escalated packets.",
        "rerun": "Run settled packets again from a step.",
        "ack": "Confirm a delivery that is checked externally.",
    },
    "Versions": {
        "apply": "Give a running pipeline its edited file.",
        "history": "List a pipeline's versions.",
        "diff": "Compare two versions.",
        "rollback": "Put an earlier version in force again.",
        "proposals": "List, read, make, apply or reject proposed changes.",
    },
    "Engine": {
        "engine": "Start, stop, restart or describe the engine.",
        "runners": "List the runner processes, and who supervises them.",
        "attach": "Have the engine look for runners again.",
        "ui": "Print and open the engine's web address.",
        "mcp": "Let agents use the engine over MCP, or shut them out.",
        "owner": "Show or reset the login of the engine's owner.",
        "approvals": "Read, approve or reject the pipelines that agents wrote.",
        "service": "Have systemd keep the engine running.",
        "doctor": "Check a home, and say how to fix what is wrong.",
    },
    "Tools": {
        "secret": "Store or delete a secret in the system keyring.",
        "compile": "Print a pipeline's plan as JSON.",
        "schema": "Print the JSON Schema of .pipo files.",
        "lsp": "Serve an editor as its language server.",
        "completion": "Print a completion script for bash, zsh or fish.",
        "help": "Show the help of a command.",
    },
}
_COMMANDS = {name: summary for group in _GROUPS.values() for name, summary in group.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = pkgutil.resolve_name(f"pipo_cli.commands.{cmd_name}:{cmd_name}")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _COMMANDS))
        for title, group in _GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), text) for name, text in group.items()])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _COMMANDS and not ctx.resilient_parsing:
            import difflib

            close = difflib.get_close_matches(args[0].lower(), _COMMANDS, n=1)
            hint = f"did you mean `pipo {close[0]}`?" if close else "`pipo help` lists the commands"
            raise PipoError("unknown_command", f"there is no command '{args[0]}'", hint=hint)
        return super().resolve_command(ctx, args)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        # The group's own method would import every subcommand at each press of Tab.
        from click.shell_completion import CompletionItem

        names = (name for name in _COMMANDS if name.startswith(incomplete))
        commands = [CompletionItem(name, help=_COMMANDS[name]) for name in names]
        return commands + click.Command.shell_complete(self, ctx, incomplete)


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="""\b
Examples:
  pipo new orders --template webhook-to-sqlite
  pipo check orders
  pipo test orders
  pipo status
  pipo help run""",
)
@click.version_option(package_name="pipo-pipelines", message="pipo %(version)s")
@click.option(PLAIN, is_flag=True, expose_value=False, help="No colour or symbols.")
@click.pass_context
def pipo(context: click.Context) -> None:
    """Continuous data pipelines that journal every event and verify every delivery."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def main() -> int:
    collect_seldom()
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")
    options = list(takewhile("--".__ne__, sys.argv[1:]))
    arguments = [word for word in options if word != PLAIN] + sys.argv[1 + len(options) :]
    is_a_log = arguments[:1] in (["run"], ["logs"], ["attach"]) or "--watch" in options
    plain = PLAIN in options or is_a_log
    try:
        obj = PLAIN if plain else None
        return int(pipo.main(arguments, prog_name="pipo", standalone_mode=False, obj=obj) or 0)
    except click.Abort:
        return 130
    except (PipoError, click.ClickException, OSError) as failure:
        error = _explained(failure)
    with suppress(OSError):
        report_failure(Invocation(as_json="--json" in options, plain=plain, home=None), error)
    _drop_unwritable_output()
    return {"usage": 64, "unknown_command": 2}.get(error.code, 1)


def _explained(failure: PipoError | click.ClickException | OSError) -> PipoError:
    if isinstance(failure, PipoError):
        return failure
    if isinstance(failure, FileNotFoundError) and not (failure.filename or os.stat(".").st_nlink):
        return PipoError("ENOENT", "the working folder has been deleted", hint="`cd` to another")
    if isinstance(failure, OSError):
        subject = f"{failure.filename}: " if failure.filename else ""
        return PipoError(
            errno.errorcode.get(failure.errno or 0, "error"),
            f"{subject}{failure.strerror or failure}",
            hint="check the path, its permissions and the space on its disk",
        )
    message = " ".join(failure.format_message().split())
    if not isinstance(failure, click.UsageError):
        return PipoError("error", message, hint="see `pipo help`")
    if isinstance(failure, click.exceptions.NoArgsIsHelpError):
        message = "Missing command."
    option = failure.option_name if isinstance(failure, click.NoSuchOption) else None
    if option in ("--json", "--home") and failure.ctx and not failure.ctx.parent:
        hint = f"write it after the command, as in `pipo check {option} ...`"
        return PipoError("usage", f"{option} belongs to a command", hint=hint)
    code = "bad_request" if type(failure) is click.BadParameter else "usage"
    hint = f"see `{failure.ctx.command_path if failure.ctx else 'pipo'} --help`"
    return PipoError(code, message, hint=hint)


def _drop_unwritable_output() -> None:
    # Otherwise Python tries again as it exits, complains, and changes the exit code.
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
