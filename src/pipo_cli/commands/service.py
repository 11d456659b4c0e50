"""`pipo service install`, `uninstall` and `status`."""

import os
from collections.abc import Iterator
from typing import Any

import click

from pipo_cli.doctor.needs import needs_of_home, needs_of_pipeline
from pipo_cli.doctor.subject import Subject
from pipo_cli.engine.starting import USUAL_PORT
from pipo_cli.invocation import Invocation, common_options
from pipo_cli.service import installing, systemd
from pipo_cli.service.environment import environment_file_of, environment_of
from pipo_cli.service.marker import Service, service_of
from pipo_cli.service.unit import service_for, unit_text
from pipo_lang.errors import PipoError
from pipo_lang.wording import listed
from pipo_runner.config.loading import load_config
from pipo_runner.home import Home

__all__ = ["service"]


@click.group()
def service() -> None:
    """Have systemd run the engine: from boot on, after any crash, and without sleeping.

    \b
    Examples:
      pipo service install
      pipo service status
      pipo service uninstall
    """


@service.command()
@click.option(
    "--listen",
    type=click.IntRange(1, 65535),
    metavar="PORT",
    help=f"The engine's port. Default: engine.listen, else {USUAL_PORT}.",
)
@click.option(
    "--system/--user",
    "is_system",
    default=lambda: os.geteuid() == 0,
    help="Whose systemd runs it. Default: the system's for root, else your own.",
)
@click.option("--print", "only_print", is_flag=True, help="Show the unit, and change nothing.")
@common_options
def install(invocation: Invocation, listen: int | None, is_system: bool, only_print: bool) -> None:
    """Write the unit, enable it and start it. It takes over from an engine that runs now.

    The unit keeps this shell's PATH. Run this again to change that or the port.

    \b
    Examples:
      pipo service install --print
      pipo service install --listen 8080
    """
    home = invocation.home
    config = load_config(home)
    planned = service_for(home, os.environ, is_system=is_system, listen=listen)
    warnings = []

    def warn(warning: str) -> None:
        warnings.append(warning)
        if not invocation.as_json:
            invocation.announce("warning", warning, err=True)

    for lack in _lacking_variables(planned):
        warn(lack)
    if config.engine.ttl:
        warn(f"engine.ttl in config.yaml ends the service after {config.engine.ttl}")
    if only_print:
        text = unit_text(planned, stop_timeout_s=installing.stop_timeout_s(home, config))
        if invocation.as_json:
            invocation.print_json(
                {"ok": True, **_named(planned), "text": text, "warnings": warnings}
            )
        else:
            click.echo(text, nl=False)
        return
    engine = installing.install(planned, config, say=lambda line: invocation.say(line, err=True))
    try:
        if not is_system:
            systemd.linger()
    except PipoError as error:
        warn(f"it will stop at logout and not start at boot: {error.message}; {error.hint}")
    if invocation.as_json:
        running = {"pid": engine.pid, "listen": engine.listen, "warnings": warnings}
        invocation.print_json({"ok": True, **_named(planned), **running})
        return
    invocation.announce("ok", f"{planned.unit} runs the engine at {engine.local_url}")
    _say_places(invocation, planned)


@service.command()
@common_options
def uninstall(invocation: Invocation) -> None:
    """Stop the service and remove its unit. The next engine starts its pipelines again.

    \b
    Examples:
      pipo service uninstall
    """
    home = invocation.home
    found = service_of(home) or service_for(home, os.environ, is_system=os.geteuid() == 0)
    removed = installing.uninstall(home, found)
    if invocation.as_json:
        invocation.print_json(
            {"ok": True, "removed": removed, **(_named(found) if removed else {})}
        )
    elif removed:
        invocation.announce("ok", f"removed {found.unit_file}")
        invocation.say("`pipo engine start` brings back its pipelines; detached ones still run")
    else:
        invocation.say(f"{home.path} has no service")


@service.command()
@common_options
def status(invocation: Invocation) -> None:
    """Show whether the service is installed, running, and started at boot.

    \b
    Examples:
      pipo service status --json
    """
    if not (found := service_of(invocation.home)):
        if invocation.as_json:
            invocation.print_json({"ok": True, "installed": False})
        else:
            invocation.say(f"{invocation.home.path} has no service; see `pipo help service`")
        return
    state = systemd.state_of(found)
    at_boot = state.is_enabled and (found.is_system or systemd.is_lingering())
    if invocation.as_json:
        now = {"state": state.active, "pid": state.pid, "starts_at_boot": at_boot}
        invocation.print_json({"ok": True, "installed": True, **_named(found), **now})
        return
    process = f" (process {state.pid})" if state.pid else ""
    boot = "starts at boot" if at_boot else "does not start at boot"
    line = f"{found.unit} is {state.active}{process}, and {boot}"
    invocation.announce("ok" if state.pid and at_boot else "warning", line)
    _say_places(invocation, found)


def _lacking_variables(planned: Service) -> Iterator[str]:
    subject, environ = Subject(Home(planned.home), os.environ), environment_of(planned)
    needs = {"the home's settings": needs_of_home(subject)}
    for pipeline in subject.pipelines:
        if pipeline.wish.is_wanted:
            needs[pipeline.name] = needs_of_pipeline(pipeline, subject)
    for who, each in needs.items():
        names = dict.fromkeys(need.variable for need in each)
        if missing := [name for name in names if name and name not in environ]:
            yield (
                f"the service will not have {listed(missing, 'and')}, needed by {who}: add it to "
                f"{environment_file_of(subject.home)}, then run `{planned.command('restart')}`"
            )


def _named(found: Service) -> dict[str, Any]:
    return {
        "unit": found.unit,
        "unit_file": found.unit_file,
        "scope": "system" if found.is_system else "user",
        "environment_file": environment_file_of(Home(found.home)),
    }


def _say_places(invocation: Invocation, found: Service) -> None:
    invocation.say(f"  unit       {found.unit_file}")
    invocation.say(f"  variables  {environment_file_of(Home(found.home))}")
    invocation.say(f"  log        {found.log_command}")
