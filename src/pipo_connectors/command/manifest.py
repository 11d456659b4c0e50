"""The `command` input."""

from typing import Annotated, Literal

import attrs

from pipo_connectors.manifest import Manifest
from pipo_connectors.programs import ProgramSettings, program_grants, program_problems

__all__ = ["COMMAND", "CommandSettings"]


@attrs.frozen(kw_only=True)
class CommandSettings(ProgramSettings):
    """Keep a program running and send each line that it prints. A crash can lose a line."""

    parse: Annotated[Literal["text", "json"], "How a line is read."] = "text"
    restart: Annotated[
        Literal["always", "on-failure", "never"], "When a program that exits is started again."
    ] = "always"


COMMAND = Manifest(
    settings=CommandSettings,
    starter={"command": "date"},
    problems=program_problems,
    grants=program_grants,
    implementation="pipo_connectors.command.input:CommandInput",
    sample={"line": "backup finished"},
)
