"""`pipo test`."""

import os
from collections.abc import Iterator
from pathlib import Path

import click

from pipo_cli.approved import only_if_approved
from pipo_cli.discovery import find_pipeline
from pipo_cli.invocation import Invocation, common_options
from pipo_cli.plans import plan_or_errors
from pipo_lang.values import Value
from pipo_runner.compiler.files import compile_file
from pipo_runner.dry_run.fixtures import read_fixtures
from pipo_runner.dry_run.snapshots import Verdict, judge
from pipo_runner.dry_run.suite import run_fixtures

__all__ = ["test"]

_DIFFERENCES_SHOWN = 8
_LONGEST_SHOWN = 300
_NOTES = {"new": " (new snapshot)", "updated": " (snapshot updated)"}


@click.command()
@click.argument("pipeline", type=click.Path(readable=False))
@click.option(
    "--fixtures",
    type=click.Path(readable=False),
    metavar="DIR",
    help="Default: fixtures/, beside the pipeline.",
)
@click.option("--update-snapshots", is_flag=True, help="Accept results that have changed.")
@common_options
def test(
    invocation: Invocation, pipeline: str, fixtures: str | None, update_snapshots: bool
) -> int:
    """Run a pipeline on its fixtures, and compare the results with their snapshots.

    Rules, routes, maps and functions really run. Nothing is written, sent or journaled.

    \b
    Examples:
      pipo test orders
      pipo test orders/orders.pipo --update-snapshots
    """
    with only_if_approved(find_pipeline(pipeline), invocation.home) as (file, snapshot):
        compiled = compile_file(file, home=invocation.home, to_run=True, confined_to=snapshot)
    plan = plan_or_errors(invocation, file, compiled)
    folder = Path(fixtures) if fixtures else Path(file).parent / "fixtures"

    def log(level: str, text: str) -> None:
        invocation.say(f"{level}: {text}", err=True)

    reports = run_fixtures(plan, read_fixtures(folder), environ=os.environ, log=log)
    verdicts = [judge(report, folder, update=update_snapshots) for report in reports]
    failed = sum(verdict.status == "fail" for verdict in verdicts)
    passed = len(verdicts) - failed
    if invocation.as_json:
        listed = [_as_json(verdict) for verdict in verdicts]
        invocation.print_json(
            {"pipeline": plan.name, "fixtures": listed, "passed": passed, "failed": failed}
        )
    else:
        for verdict in verdicts:
            _show(invocation, verdict)
        invocation.say(f"{plan.name}: {passed} passed, {failed} failed")
    return 1 if failed else 0


def _as_json(verdict: Verdict) -> Value:
    report = verdict.report
    optional = {"diff": verdict.differences, "error": report.fault}
    return {
        "name": report.fixture,
        "status": verdict.status,
        "outcome": report.outcome,
        **{key: value for key, value in optional.items() if value},
    }


def _show(invocation: Invocation, verdict: Verdict) -> None:
    report = verdict.report
    mark, colour = ("✗", "red") if verdict.status == "fail" else ("✓", "green")
    line = f"{mark} {report.fixture}  {report.outcome}{_NOTES.get(verdict.status, '')}"
    invocation.say(line, colour=colour)
    if verdict.status != "pass":
        for detail in _details(verdict):
            invocation.say(f"    {detail[:_LONGEST_SHOWN]}{'…' * (len(detail) > _LONGEST_SHOWN)}")


def _details(verdict: Verdict) -> Iterator[str]:
    """Errors are shown for a new snapshot too, so that nobody keeps one unawares."""
    report, differences = verdict.report, verdict.differences
    if error := report.fault or report.error:
        yield f"{error['step']}: {error['message']}"
        if "hint" in error:
            yield f"hint: {error['hint']}"
    for unit in report.units:
        yield from dict.fromkeys(unit.causes)
    yield from differences[:_DIFFERENCES_SHOWN]
    if len(differences) > _DIFFERENCES_SHOWN:
        yield f"and {len(differences) - _DIFFERENCES_SHOWN} more, which --json lists"
    if differences:
        yield "hint: if the change is right, run again with --update-snapshots"
