"""How a program is named in settings, for the `exec` steps and the `command` input."""

from collections.abc import Iterator
from typing import Annotated

import attrs

from pipo_connectors.manifest import Grant
from pipo_connectors.setting_types import Text
from pipo_lang.model.catalog import Problem
from pipo_lang.model.fields import PATH

__all__ = ["ProgramSettings", "program_grants", "program_problems"]


@attrs.frozen(kw_only=True)
class ProgramSettings:
    command: Annotated[Text, "A program on PATH, or a path relative to the pipeline file."]
    args: Annotated[list[str], "One item for each argument. There is no shell."] = attrs.Factory(
        list
    )
    cwd: Annotated[str | None, "Where it runs. Default: the pipeline's folder.", PATH] = None
    env: Annotated[dict[str, str], "Variables to add to its environment."] = attrs.Factory(dict)


def program_problems(settings: ProgramSettings) -> Iterator[Problem]:
    if "${" not in settings.command and len(settings.command.split()) > 1:
        yield Problem(
            code="P058",
            message="'command' holds a space, and no shell splits it into arguments",
            hint="name only the program, and list its arguments in 'args'",
            path=("command",),
        )


def program_grants(settings: ProgramSettings) -> list[Grant]:
    return [
        Grant("run", settings.command),
        *([Grant("work", settings.cwd)] if settings.cwd else []),
    ]
