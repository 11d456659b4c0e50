"""Get the plan of the pipeline that a command works on, or say why there is none."""

from pipo_cli.invocation import Invocation
from pipo_cli.reporting import refusal, show_diagnostics
from pipo_runner.compiler.files import Compiled
from pipo_runner.plan import Plan

__all__ = ["plan_or_errors"]


def plan_or_errors(invocation: Invocation, file: str, compiled: Compiled) -> Plan:
    """Show the file's diagnostics on standard error, and raise `PipoError` if any is an error."""
    if compiled.plan is None:
        raise refusal(invocation, file, compiled.diagnostics)
    if not invocation.as_json:
        show_diagnostics(invocation, file, compiled.diagnostics, err=True)
    return compiled.plan
