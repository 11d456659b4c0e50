"""Claude Code, which prints one result."""

from pipo_connectors.agents.programs.asking import ProgramAgent, Transcript
from pipo_connectors.agents.reading import anthropic_usage, member, objects_of_type
from pipo_connectors.capabilities.program import Finished, Scratch
from pipo_lang.values import UNDEFINED, JsonError, Value, as_text, read_json, write_json

__all__ = ["ClaudeCode"]


class ClaudeCode(ProgramAgent):
    package = "@anthropic-ai/claude-code"
    ready_test = ("auth", "status", "--json")
    login_hint = "run `claude auth login`"

    @staticmethod
    def is_ready(test: Finished) -> bool:
        try:
            return member(read_json(test.stdout), "loggedIn") is True
        except JsonError:
            return False

    def prompt(self, text: str) -> str:
        return text

    def arguments(self, model: list[str], papers: Scratch) -> list[str]:
        tools = ["--permission-mode", "bypassPermissions"] if self.allows_tools else ["--tools", ""]
        return [
            *("-p", "--output-format", "json", "--json-schema", write_json(self.shape.schema)),
            *("--no-session-persistence", "--safe-mode", *model, *tools),
        ]

    def hear(self, event: Value, transcript: Transcript) -> None:
        # With `verbose` in its settings, the result is the last of a list of messages.
        for result in objects_of_type("result", event if isinstance(event, list) else [event]):
            transcript.usage = anthropic_usage(result.get("usage"), result.get("total_cost_usd"))
            if isinstance(models := result.get("modelUsage"), dict):
                transcript.model = ", ".join(models)
            transcript.text = as_text(result.get("result") or "")
            transcript.answer = result.get("structured_output", UNDEFINED)
            if result.get("is_error"):
                said = transcript.text or member(result, "errors", 0) or result.get("subtype")
                transcript.error = as_text(said or "it gave no reason")
                transcript.status = result.get("api_error_status")
