"""`pipo fmt`."""

from collections.abc import Sequence

import click

from pipo_cli.discovery import pipo_files
from pipo_cli.invocation import Invocation, common_options
from pipo_cli.reporting import shown_path
from pipo_lang.editing import format_source
from pipo_lang.errors import PipoError
from pipo_lang.loading import YamlError
from pipo_runner.edited_file import EditedFile

__all__ = ["fmt"]


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@click.option(
    "--check", "only_check", is_flag=True, help="Write nothing; exit 1 if a file would change."
)
@common_options
def fmt(invocation: Invocation, paths: Sequence[str], only_check: bool) -> int:
    """Put .pipo files in the standard key order and layout.

    Comments, quotes and meaning stay as they are. Folders are searched for *.pipo; the default
    is the working folder. A file that cannot be read as YAML is left alone, and the exit code is 1.

    \b
    Examples:
      pipo fmt
      pipo fmt orders/orders.pipo
      pipo fmt --check pipelines
    """
    files = pipo_files(paths)
    changed: list[str] = []
    errors: list[dict[str, str]] = []
    for file in files:
        try:
            if _reformat(file, save=not only_check):
                changed.append(shown_path(file))
        except PipoError as error:
            errors.append({"file": shown_path(file), "message": _placed(error), "hint": error.hint})
    ok = not errors and not (only_check and changed)
    if invocation.as_json:
        invocation.print_json(
            {"ok": ok, "checked": len(files), "changed": changed, "errors": errors}
        )
        return 0 if ok else 1

    outcome = "would be formatted" if only_check else "formatted"
    for file in changed:
        invocation.announce("warning" if only_check else "ok", f"{file}  {outcome}")
    for failure in errors:
        invocation.announce("error", f"pipo: {failure['file']}: {failure['message']}", err=True)
        invocation.say(f"hint: {failure['hint']}", colour="cyan", err=True)
    unchanged = len(files) - len(changed) - len(errors)
    counts = {outcome: len(changed), "already formatted": unchanged, "failed": len(errors)}
    summary = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    invocation.say(summary or "no .pipo files found")
    return 0 if ok else 1


def _reformat(path: str, *, save: bool) -> bool:
    """Whether formatting changes the file."""
    file = EditedFile.read(path)
    formatted = format_source(file.source)
    if save and formatted != file.source:
        file.save(formatted)
    return formatted != file.source


def _placed(error: PipoError) -> str:
    if not isinstance(error, YamlError):
        return error.message
    return f"line {error.position.line}, column {error.position.col}: {error.message}"
