"""The agents that are programs on this machine: `claude_code`, `codex`, `pi` and `opencode`."""

from typing import Annotated

import attrs

from pipo_connectors.agents.question import QuestionSettings, starter_question
from pipo_connectors.manifest import Grant, Manifest
from pipo_lang.model.fields import PATH, Duration

__all__ = ["CLAUDE_CODE", "CODEX", "OPENCODE", "PI", "CommandLineAgentSettings"]


@attrs.frozen(kw_only=True)
class CommandLineAgentSettings(QuestionSettings):
    """Ask a coding agent that is installed and logged in here. Its answer becomes the data."""

    model: Annotated[str | None, "The model. Default: the program's own choice."] = None
    timeout: Annotated[Duration, "When it is killed."] = "5m"
    cwd: Annotated[str | None, "Where it runs. Default: a new, empty folder.", PATH] = None
    allow_tools: Annotated[bool, "Let it edit files and run commands without asking."] = False


def _agent(program: str, implementation: str, label: str, *models: str) -> Manifest:
    def grants(settings: CommandLineAgentSettings) -> list[Grant]:
        granted = [Grant("run", program), Grant("spend", settings.model or "")]
        if settings.cwd:
            granted.append(Grant("work", settings.cwd))
        if settings.allow_tools:
            granted += [Grant("run", whole=False), Grant("work", whole=False)]
        return granted

    return Manifest(
        settings=CommandLineAgentSettings,
        starter=starter_question(model=models[0] if models else None, timeout="5m"),
        label=label,
        models=models,
        grants=grants,
        implementation=f"pipo_connectors.agents.programs.{implementation}",
    )


CLAUDE_CODE = _agent("claude", "claude_code:ClaudeCode", "Claude Code", "sonnet", "opus", "haiku")
CODEX = _agent("codex", "codex:Codex", "Codex")
PI = _agent("pi", "pi:Pi", "pi")
OPENCODE = _agent("opencode", "opencode:Opencode", "opencode")
