"""opencode, whose tools are turned off by denying every permission."""

from pipo_connectors.agents.programs.asking import ProgramAgent, Transcript
from pipo_connectors.agents.reading import count, dollars, member
from pipo_connectors.capabilities.program import Finished, Scratch
from pipo_connectors.capabilities.spend import Usage
from pipo_lang.values import Value, as_text, write_json

__all__ = ["Opencode"]

# They are merged into the user's own, where a rule for one tool would outweigh `*`.
_PERMISSIONS = (
    *("*", "read", "edit", "glob", "grep", "list", "bash", "task", "skill", "lsp"),
    *("webfetch", "websearch", "external_directory"),
)


class Opencode(ProgramAgent):
    package = "opencode-ai"
    ready_test = ("models",)
    login_hint = "run `opencode auth login`"

    @staticmethod
    def is_ready(test: Finished) -> bool:
        return test.exit.code == 0 and bool(test.stdout.strip())

    @staticmethod
    def models_in(listing: Finished) -> list[str]:
        rows = [line.split() for line in listing.stdout.decode(errors="replace").splitlines()]
        return [row[0] for row in rows if len(row) == 1 and "/" in row[0]]

    def environment(self) -> dict[str, str]:
        denied = write_json(dict.fromkeys(_PERMISSIONS, "deny"))
        return {} if self.allows_tools else {"OPENCODE_PERMISSION": denied}

    def arguments(self, model: list[str], papers: Scratch) -> list[str]:
        return ["run", "--format", "json", *model, *(["--auto"] if self.allows_tools else [])]

    def hear(self, event: Value, transcript: Transcript) -> None:
        part, error = member(event, "part"), member(event, "error")
        match member(event, "type"):
            case "text":
                transcript.text = as_text(member(part, "text") or "")
            case "step_finish":
                tokens, cost = member(part, "tokens"), dollars(member(part, "cost"))
                sent = count(tokens, "input") + count(member(tokens, "cache"), "read", "write")
                transcript.add(Usage(sent, count(tokens, "output", "reasoning"), cost))
            case "error":
                said = member(error, "data", "message") or member(error, "name")
                transcript.error = as_text(said or "it gave no reason")
                transcript.status = member(error, "data", "statusCode")
