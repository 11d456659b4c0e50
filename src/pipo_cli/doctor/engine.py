"""The engine, and the service that runs it."""

import os
from collections.abc import Iterator

from pipo_cli.doctor.findings import Finding, fine, from_error, problem, warning
from pipo_cli.doctor.subject import Subject
from pipo_cli.service import systemd
from pipo_cli.service.environment import environment_file_of, read_assignments
from pipo_cli.service.marker import Service, marker_of
from pipo_engine.installed import installed_version
from pipo_lang.errors import PipoError
from pipo_lang.wording import listed
from pipo_runner.control.client import ask_process
from pipo_runner.home import ENGINE

__all__ = ["check_engine", "check_service"]

_PATIENCE_S = 3


def check_engine(subject: Subject) -> Iterator[Finding]:
    if not (engine := subject.engine):
        if not subject.service:
            yield fine("none is up; a command that needs one starts it")
        return
    try:
        about = ask_process(
            subject.home, ENGINE, "engine", None, is_read=True, patience_s=_PATIENCE_S
        )
    except PipoError:
        message = f"process {engine.pid} is alive, but does not answer"
        fix = f"if it is suspended, `kill -CONT {engine.pid}`; if it hangs, `kill -KILL` it"
        yield problem("engine_unreachable", message, fix=fix)
        return
    yield fine(f"Pipo {about['version']} answers as process {engine.pid}")
    if about["code_changed"]:
        message = f"it runs Pipo {about['version']}, and {installed_version()} is installed"
        fix = "run `pipo engine restart`, and `pipo restart` for each detached pipeline"
        yield warning("engine_outdated", message, fix=fix)


def check_service(subject: Subject) -> Iterator[Finding]:
    if service := subject.service:
        yield from _of_variables(subject, service)
        yield from _of_unit(subject, service)
    elif os.path.lexists(marker := marker_of(subject.home)):
        message = f"{marker} is ignored: it is damaged, another home's, or its unit is gone"
        fix = "run `pipo service install`, or `pipo service uninstall` to remove it"
        yield warning("marker_stale", message, fix=fix)
    elif any(pipeline.wish.is_wanted for pipeline in subject.pipelines):
        message = "after a reboot, no pipeline runs until a command starts the engine"
        fix = "run `pipo service install`, unless something else starts `pipod`"
        yield warning("no_service", message, fix=fix)


def _of_unit(subject: Subject, service: Service) -> Iterator[Finding]:
    try:
        state = systemd.state_of(service)
    except PipoError as error:
        yield from_error("service_unknown", error)
        return
    if state.pid:
        yield fine(f"{service.unit} is {state.active}")
    elif subject.engine:
        message = f"{service.unit} is {state.active}, and the engine was started some other way"
        yield problem("service_down", message, fix="run `pipo service install` to take it over")
    else:
        fix = f"see `{service.log_command}`, then run `{service.start_command}`"
        yield problem("service_down", f"{service.unit} is {state.active}", fix=fix)
    if not state.is_enabled:
        message = f"{service.unit} does not start at boot"
        yield warning("service_disabled", message, fix=f"run `{service.command('enable')}`")
    if not (service.is_system or systemd.is_lingering()):
        message = "this user's services stop at logout, and do not start at boot"
        yield warning("not_lingering", message, fix=f"run `{systemd.LINGER_COMMAND}`")


def _of_variables(subject: Subject, service: Service) -> Iterator[Finding]:
    file, live = environment_file_of(subject.home), subject.engine_variables
    try:
        written = read_assignments(subject.home)
    except PipoError as error:
        yield from_error("variables_unreadable", error)
        return
    # A bad name is not shown: it may be a piece of a secret that spans lines.
    if not all(name.isidentifier() for name in written):
        message = f"systemd ignores a line of {file}, since what precedes its = is not a name"
        fix = "write NAME='value', with no `export`, and save it without a byte order mark"
        yield warning("variable_ignored", message, fix=fix)
    if live is not None and (
        stale := [n for n, value in written.items() if n.isidentifier() and live.get(n) != value]
    ):
        message = f"the engine does not have {listed(stale, 'and')} as {file} now gives it"
        yield warning("variables_changed", message, fix=f"run `{service.command('restart')}`")
