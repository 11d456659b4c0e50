"""The `openai_api` agent."""

from typing import Annotated

import attrs

from pipo_connectors.agents.question import QuestionSettings, starter_question
from pipo_connectors.guards.urls import compile_url
from pipo_connectors.manifest import Grant, Manifest
from pipo_lang.model.fields import Duration, PositiveInt
from pipo_lang.templates import compile_fields

__all__ = ["OPENAI_API", "OPENAI_URL", "OpenAiApiSettings"]

OPENAI_URL = "https://api.openai.com/v1"


@attrs.frozen(kw_only=True)
class OpenAiApiSettings(QuestionSettings):
    """Ask a model through OpenAI's API, or a server that speaks it. Its answer becomes the data."""

    model: Annotated[str, "The model's id."]
    base_url: Annotated[
        str | None, "Another server, as `http://localhost:11434/v1`. It is sent no key."
    ] = None
    timeout: Annotated[Duration, "The limit for one call."] = "60s"
    max_tokens: Annotated[PositiveInt, "The longest answer."] = 4096


OPENAI_API = Manifest(
    settings=OpenAiApiSettings,
    starter=starter_question(model="gpt-5", timeout="60s"),
    label="OpenAI API",
    models=("gpt-5",),
    grants=lambda settings: [
        Grant("call", settings.base_url or OPENAI_URL),
        Grant("spend", settings.model),
    ],
    compile=lambda block, parse: compile_fields(block, parse, {"base_url": compile_url}),
    implementation="pipo_connectors.agents.apis.openai:OpenAiApi",
)
