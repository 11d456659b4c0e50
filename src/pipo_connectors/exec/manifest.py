"""The `exec` tap and transform."""

import posixpath
from typing import Annotated, Literal

import attrs

from pipo_connectors.guards.arguments import compile_arguments
from pipo_connectors.manifest import Grant, TapManifest, TransformManifest
from pipo_connectors.programs import ProgramSettings, program_grants, program_problems
from pipo_lang.expressions.closures import Compiled
from pipo_lang.expressions.syntax import Parse
from pipo_lang.model.fields import PATH, Duration, Limits
from pipo_lang.templates import compile_fields, compile_template
from pipo_lang.values import Value, as_text

__all__ = ["EXEC_TAP", "EXEC_TRANSFORM", "ExecSettings"]


@attrs.frozen(kw_only=True)
class ExecSettings(ProgramSettings):
    """Run a program for each packet. After a crash it may run again."""

    stdin: Annotated[str | None, "Text for its standard input."] = None
    timeout: Annotated[Duration, "When it is killed."] = "5m"
    success: Annotated[
        Annotated[list[int], Limits(minItems=1)] | None, "The exit codes that pass. Default: 0."
    ] = None
    result: Annotated[
        Literal["info", "text", "json"],
        "A transform's data: `{exit_code, stdout, stderr, duration_ms, files}`, stdout, or stdout "
        "parsed.",
    ] = "info"
    outputs: Annotated[list[str], "Files that it must write, relative to `cwd`.", PATH] = (
        attrs.Factory(list)
    )


def _grants(settings: ExecSettings) -> list[Grant]:
    written = (posixpath.join(settings.cwd or "", path) for path in settings.outputs)
    return [*program_grants(settings), *(Grant("work", path) for path in written)]


def _compile_folder(template: str, parse: Parse) -> Compiled:
    """A missing value must not look as if `cwd` had been left out."""
    render = compile_template(template, parse)
    return lambda scope: as_text(render(scope))


def _compile(block: dict[str, Value], parse: Parse) -> Compiled:
    return compile_fields(block, parse, {"args": compile_arguments, "cwd": _compile_folder})


EXEC_TAP = TapManifest(
    settings=ExecSettings,
    starter={"command": "cat", "stdin": "${json(data)}"},
    problems=program_problems,
    grants=_grants,
    compile=_compile,
    implementation="pipo_connectors.exec.steps:ExecTap",
)
EXEC_TRANSFORM = TransformManifest(
    settings=ExecSettings,
    starter={"command": "cat", "stdin": "${json(data)}"},
    problems=program_problems,
    grants=_grants,
    compile=_compile,
    implementation="pipo_connectors.exec.steps:ExecTransform",
)
