"""`pipo doctor`."""

import os
from collections import Counter

import click

from pipo_cli.decoration import COLOURS
from pipo_cli.doctor.examination import examine
from pipo_cli.doctor.findings import Finding
from pipo_cli.doctor.subject import Subject
from pipo_cli.invocation import Invocation, common_options
from pipo_cli.operating.cells import counted

__all__ = ["doctor"]

_COLOURS = {"ok": COLOURS["ok"], "warning": COLOURS["warning"], "problem": COLOURS["error"]}


@click.command()
@common_options
def doctor(invocation: Invocation) -> int:
    """Check the home, engine, journals, ports, secrets and programs, and say what to fix.

    It changes nothing and starts no engine. It exits with 1 on a problem, and with 0 on warnings.

    \b
    Examples:
      pipo doctor
      pipo doctor --json
    """
    findings = []
    for area, finding in examine(Subject(invocation.home, os.environ)):
        findings.append({"area": area, **finding._asdict()})
        if not invocation.as_json:
            _show(invocation, area, finding)
    levels = Counter(each["level"] for each in findings)
    problems, warnings = levels["problem"], levels["warning"]
    if invocation.as_json:
        counts = {"problems": problems, "warnings": warnings}
        invocation.print_json({"ok": not problems, **counts, "findings": findings})
    else:
        invocation.say()
        sums = f"{counted(problems, 'problem')}, {counted(warnings, 'warning')}"
        invocation.announce("error" if problems else "warning" if warnings else "ok", sums)
    return 1 if problems else 0


def _show(invocation: Invocation, area: str, finding: Finding) -> None:
    lead = f"{finding.level:8} {area:10} "
    first, *rest = finding.message.split("\n  ")  # a settings file's problems get a line each
    whose = f"{finding.pipeline}: " if finding.pipeline else ""
    invocation.say(f"{lead}{whose}{first}", colour=_COLOURS[finding.level])
    for line in [*rest, *([f"fix: {finding.fix}"] if finding.fix else [])]:
        invocation.say(" " * len(lead) + line)
