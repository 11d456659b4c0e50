"""The `claude_api` agent."""

from typing import Annotated

import attrs

from pipo_connectors.agents.question import QuestionSettings, starter_question
from pipo_connectors.manifest import Grant, Manifest
from pipo_lang.model.fields import Duration, PositiveInt

__all__ = ["ANTHROPIC_URL", "CLAUDE_API", "ClaudeApiSettings"]

ANTHROPIC_URL = "https://api.anthropic.com"


@attrs.frozen(kw_only=True)
class ClaudeApiSettings(QuestionSettings):
    """Ask a model through Anthropic's API. Its answer becomes the data."""

    model: Annotated[str, "The model's id."]
    timeout: Annotated[Duration, "The limit for one call."] = "60s"
    max_tokens: Annotated[PositiveInt, "The longest answer."] = 4096


CLAUDE_API = Manifest(
    settings=ClaudeApiSettings,
    starter=starter_question(model="claude-sonnet-5-5", timeout="60s"),
    label="Claude API",
    models=("claude-sonnet-5-5",),
    grants=lambda settings: [
        Grant("call", ANTHROPIC_URL),
        Grant("spend", settings.model),
    ],
    implementation="pipo_connectors.agents.apis.anthropic:ClaudeApi",
)
