"""Show failures and diagnostics, to people or as JSON."""

import json
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from pipo_cli.decoration import COLOURS, Mood
from pipo_lang.errors import PipoError
from pipo_runner.printable import printable

if TYPE_CHECKING:
    from pipo_cli.invocation import Invocation
    from pipo_lang.diagnostics import Diagnostic

__all__ = [
    "diagnostic_from",
    "diagnostic_json",
    "diagnostic_text",
    "refusal",
    "report_failure",
    "show_diagnostics",
    "show_error",
    "shown_path",
]


def report_failure(invocation: "Invocation", error: PipoError) -> None:
    if invocation.as_json:
        failure = {"ok": False, "error": error.message, "hint": error.hint, "code": error.code}
        try:
            click.echo(json.dumps(failure))
            return
        except BrokenPipeError:
            return
        except OSError:
            pass  # standard output may be the very thing that failed
    show_error(invocation, "error", "pipo: ", error)
    invocation.hint(error.hint)


def show_error(invocation: "Invocation", mood: Mood, lead: str, error: PipoError) -> None:
    """The problems of a home's file get a line each. Any other line break may be a sender's."""
    lists_problems = error.code in ("config", "engine_down")
    headline, *problems = error.message.split("\n  ") if lists_problems else [error.message]
    invocation.announce(mood, lead + headline, err=True)
    for line in problems:
        invocation.say(f"  {line}", err=True)


def refusal(invocation: "Invocation", file: str, diagnostics: Iterable["Diagnostic"]) -> PipoError:
    """Show the diagnostics on standard error or, for JSON, put them in the error's message."""
    shown = shown_path(file)
    message = f"{shown} has errors"
    if invocation.as_json:
        message += "".join(f"\n{diagnostic_text(shown, found)}" for found in diagnostics)
    else:
        show_diagnostics(invocation, file, diagnostics, err=True)
    return PipoError("invalid_pipeline", message, hint="fix them and try again")


def diagnostic_text(file: str, found: "Diagnostic") -> str:
    return f"{printable(_headline(file, found))}\n  {printable(found.hint)}"


def diagnostic_from(fields: dict[str, Any]) -> "Diagnostic":
    """One that a runner or the engine sent."""
    import attrs

    from pipo_lang.diagnostics import Diagnostic

    known = {key: fields[key] for key in attrs.fields_dict(Diagnostic) if key in fields}
    if known.get("path") is not None:
        known["path"] = tuple(known["path"])
    return Diagnostic(**known)


def diagnostic_json(file: str, found: "Diagnostic") -> dict[str, Any]:
    import attrs

    fields = attrs.asdict(found, filter=lambda _, value: value is not None)
    if found.path is not None:
        fields["path"] = list(found.path)
    return {"file": shown_path(file), **fields}


def show_diagnostics(
    invocation: "Invocation", file: str, diagnostics: Iterable["Diagnostic"], *, err: bool = False
) -> None:
    """As plain text, or on a terminal with each finding's source line and a caret."""
    findings, shown = list(diagnostics), shown_path(file)
    if not (findings and invocation.is_decorated(err=err)):
        for found in findings:
            click.echo(diagnostic_text(shown, found), err=err)
        return

    from pipo_cli.excerpts import excerpt, showable_lines

    lines = showable_lines(file, findings)
    for found in findings:
        invocation.announce(found.severity, _headline(shown, found), err=err)
        if found.line in lines:
            text, offset = excerpt(lines[found.line], found.col)
            invocation.say(f"{found.line:>6} | {text}", err=err)
            caret = click.style("^", fg=COLOURS[found.severity], bold=True)
            click.echo(f"{'':>6} | {' ' * offset}{caret}", err=err)
        invocation.say(f"  {found.hint}", colour="cyan", err=err)


def shown_path(path: str) -> str:
    """Relative to the working folder if it is inside it, otherwise as given."""
    relative = os.path.relpath(path)
    return click.format_filename(path if relative.split(os.sep)[0] == os.pardir else relative)


def _headline(file: str, found: "Diagnostic") -> str:
    return f"{file}:{found.line}:{found.col}  {found.severity}  {found.code}  {found.message}"
