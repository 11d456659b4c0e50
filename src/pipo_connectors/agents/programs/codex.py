"""The Codex CLI. It cannot turn its tools off, so by default its sandbox only lets them read."""

from pipo_connectors.agents.programs.asking import ProgramAgent, Transcript
from pipo_connectors.agents.reading import count, member
from pipo_connectors.capabilities.program import Finished, Scratch
from pipo_connectors.capabilities.spend import Usage
from pipo_lang.values import JsonError, Value, as_text, read_json, write_json

__all__ = ["Codex"]

_SCHEMA, _ANSWER = "schema.json", "answer.json"


class Codex(ProgramAgent):
    package = "@openai/codex"
    ready_test = ("login", "status")
    login_hint = "run `codex login`"
    lists_models = ("debug", "models")

    @staticmethod
    def is_ready(test: Finished) -> bool:
        return test.exit.code == 0

    @staticmethod
    def models_in(listing: Finished) -> list[str]:
        """Those of its own picker, in that order."""
        try:
            models = member(read_json(listing.stdout), "models")
        except JsonError:  # an older version has no such command
            return []
        listed = [
            each
            for each in (models if isinstance(models, list) else ())
            if member(each, "visibility") == "list" and isinstance(each.get("slug"), str)
        ]
        return [each["slug"] for each in sorted(listed, key=lambda each: count(each, "priority"))]

    def prompt(self, text: str) -> str:
        return text if self.shape.strict else self.shape.spelled_out(text)

    def papers(self) -> dict[str, bytes]:
        return {_SCHEMA: write_json(self.shape.strict).encode()} if self.shape.strict else {}

    def arguments(self, model: list[str], papers: Scratch) -> list[str]:
        return [
            *("exec", "--skip-git-repo-check", "--ephemeral", "--json"),
            *("--sandbox", "workspace-write" if self.allows_tools else "read-only"),
            *(["--output-schema", papers.path_of(_SCHEMA)] if self.shape.strict else []),
            *("--output-last-message", papers.path_of(_ANSWER), *model, "-"),
        ]

    def hear(self, event: Value, transcript: Transcript) -> None:
        match member(event, "type"):
            case "turn.completed":
                usage = event.get("usage")  # its other counts are parts of these two
                transcript.add(Usage(count(usage, "input_tokens"), count(usage, "output_tokens")))
                transcript.error = None  # a reconnection is reported as an error too
            case "turn.failed" | "error" as type:
                said = member(event, "error", "message") or event.get("message")
                transcript.error = as_text(said or type)

    async def collect(self, papers: Scratch, transcript: Transcript) -> None:
        transcript.text = (await papers.read(_ANSWER) or b"").decode(errors="replace")
