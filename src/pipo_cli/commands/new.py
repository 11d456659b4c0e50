"""`pipo new`."""

import os
import re
import shlex
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

import click
from click.core import ParameterSource

from pipo_cli.invocation import Invocation, common_options
from pipo_cli.reporting import diagnostic_json, show_diagnostics, shown_path
from pipo_cli.scaffolding.fetching import fetched
from pipo_cli.scaffolding.git_urls import is_git_url
from pipo_cli.scaffolding.library import all_templates, find_template
from pipo_cli.scaffolding.next_steps import next_steps
from pipo_cli.scaffolding.rendering import render
from pipo_cli.scaffolding.writing import write_scaffold
from pipo_lang.errors import PipoError
from pipo_lang.wording import quoted
from pipo_runner.compiler.files import Compiled, compile_file
from pipo_runner.home import Home

__all__ = ["new"]


def _template_names(context: click.Context, _: click.Parameter, begun: str) -> list[str]:
    home = Home.at(context.params.get("home") or os.environ.get("PIPO_HOME"))
    return [name for name in all_templates(home) if name.startswith(begun)]


@click.command()
@click.argument("name")
@click.option(
    "--template",
    "wanted",
    default="blank",
    metavar="NAME|DIR|URL",
    shell_complete=_template_names,
    help="One of `pipo templates`, a folder or a git URL. Default: blank.",
)
@click.option(
    "--set", "settings", multiple=True, metavar="KEY=VALUE", help="A variable of the template."
)
@click.option(
    "--dir",
    "folder",
    type=click.Path(readable=False),
    help="A new or empty folder to write into. Default: ./NAME.",
)
@common_options
def new(
    invocation: Invocation, name: str, wanted: str, settings: Sequence[str], folder: str | None
) -> int:
    """Start a pipeline from a template, with a fixture to test it.

    The exit code is 1 if the new pipeline fails `pipo check`, or still has to be trusted.

    \b
    Examples:
      pipo new hello
      pipo new orders --template webhook-to-sqlite --set table=orders
      pipo new audit --template ../templates/audit --dir pipelines/audit
      pipo new audit --template https://git.example.com/team/templates.git#v2:audit
    """
    _require_name(name)
    values, home = dict(map(_setting, settings)), invocation.home
    opened = fetched(wanted) if is_git_url(wanted) else nullcontext(find_template(wanted, home))
    with opened as template:
        files = render(template, name, values)
    target = Path(folder or name)
    write_scaffold(target, files)
    file = str(target / f"{name}.pipo")
    compiled = compile_file(file, home=home)
    paths = sorted(each.path for each in files)
    if invocation.as_json:
        invocation.print_json(
            {
                "ok": compiled.plan is not None,
                "dir": shown_path(str(target)),
                "template": template.name,
                "file": shown_path(file),
                "files": paths,
                "diagnostics": [diagnostic_json(file, found) for found in compiled.diagnostics],
            }
        )
    else:
        invocation.announce("ok", f"created {shown_path(str(target))} from {template.name}")
        for path in paths:
            invocation.say(f"  {path}")
        _show_what_follows(invocation, file, compiled)
    return 0 if compiled.plan else 1


def _require_name(name: str) -> None:
    if name == "engine":
        raise PipoError("bad_request", "the name 'engine' is reserved", hint="choose another")
    if not re.fullmatch("[a-z0-9][a-z0-9-]*", name):
        hint = "use lower-case letters, digits and -, as in people-intake; --dir names the folder"
        raise PipoError("bad_request", f"{quoted(name)} is not a pipeline name", hint=hint)


def _setting(argument: str) -> tuple[str, str]:
    key, equals, value = argument.partition("=")
    if not equals:
        message = f"--set {quoted(argument)} has no value"
        raise PipoError("bad_request", message, hint="write --set KEY=VALUE")
    return key, value


def _show_what_follows(invocation: Invocation, file: str, compiled: Compiled) -> None:
    if compiled.diagnostics:
        invocation.say()
        show_diagnostics(invocation, file, compiled.diagnostics)
    source = click.get_current_context().get_parameter_source("home")
    home = invocation.home.path if source is ParameterSource.COMMANDLINE else None
    if compiled.plan and compiled.checked.pipeline:
        steps = list(next_steps(shown_path(file), compiled.checked.pipeline, home=home))
    else:
        again = ["pipo", "check", shown_path(file), *(["--home", home] if home else [])]
        steps = ["# Once the errors above are settled:", shlex.join(again)]
    invocation.say()
    invocation.say("Next:")
    for step in steps:
        invocation.say(f"  {step}", colour=None if step.startswith("#") else "cyan")
