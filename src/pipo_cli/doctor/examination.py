"""Run every check, whatever becomes of any one."""

from collections.abc import Callable, Iterator
from functools import partial

from pipo_cli.doctor.drivers import check_drivers
from pipo_cli.doctor.engine import check_engine, check_service
from pipo_cli.doctor.findings import Finding, problem
from pipo_cli.doctor.folder import check_folder
from pipo_cli.doctor.packages import check_packages
from pipo_cli.doctor.pipelines import check_file, check_journal, check_runner
from pipo_cli.doctor.ports import check_ports
from pipo_cli.doctor.programs import check_programs
from pipo_cli.doctor.secrets import check_secrets
from pipo_cli.doctor.settings import (
    check_approvals,
    check_bots,
    check_config,
    check_grants,
    check_owner,
)
from pipo_cli.doctor.subject import Subject

__all__ = ["examine"]


def examine(subject: Subject) -> Iterator[tuple[str, Finding]]:
    """Each finding with its area, as soon as it is made."""
    for area, check in (
        ("home", check_folder),
        ("settings", check_config),
        ("settings", check_bots),
        ("settings", check_approvals),
        ("settings", check_grants),
        ("settings", check_owner),
        ("engine", check_engine),
        ("service", check_service),
        ("pipelines", _check_pipelines),
        ("ports", check_ports),
        ("secrets", check_secrets),
        ("programs", check_programs),
        ("programs", check_drivers),
        ("programs", check_packages),
    ):
        yield from ((area, finding) for finding in _guarded(partial(check, subject)))


def _check_pipelines(subject: Subject) -> Iterator[Finding]:
    for pipeline in subject.pipelines:
        for check in (check_journal, check_runner, check_file):
            yield from map(pipeline.own, _guarded(partial(check, subject, pipeline)))


def _guarded(check: Callable[[], Iterator[Finding]]) -> Iterator[Finding]:
    try:
        yield from check()
    except OSError as error:
        message = f"this could not be checked: {error}"
        yield problem("check_failed", message, fix="check that path and its permissions")
    except Exception as error:  # noqa: BLE001 - a damaged home can raise anything
        # Its text is not shown, since nothing has masked it.
        message = f"this could not be checked ({type(error).__name__})"
        yield problem("check_failed", message, fix="fix the other findings, then check again")
