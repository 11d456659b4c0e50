"""The pi coding agent. In JSON mode it exits with 0 even when the model failed."""

from itertools import dropwhile

from pipo_connectors.agents.programs.asking import ProgramAgent, Transcript
from pipo_connectors.agents.reading import count, dollars, member, text_of
from pipo_connectors.capabilities.program import Finished, Scratch
from pipo_connectors.capabilities.spend import Usage
from pipo_lang.values import Value, as_text

__all__ = ["Pi"]


class Pi(ProgramAgent):
    package = "@mariozechner/pi-coding-agent"
    ready_test = ("--list-models",)
    login_hint = "run `pi` and enter /login, or set the variable that holds a provider's API key"

    @staticmethod
    def is_ready(test: Finished) -> bool:
        said = (test.stdout + test.stderr).strip()
        return test.exit.code == 0 and bool(said) and b"No models available" not in said

    @staticmethod
    def models_in(listing: Finished) -> list[str]:
        table = (listing.stdout or listing.stderr).decode(errors="replace")
        rows = [line.split() for line in table.splitlines()]
        below_the_header = list(dropwhile(lambda row: row[:2] != ["provider", "model"], rows))[1:]
        return ["/".join(row[:2]) for row in below_the_header if len(row) > 1]

    def arguments(self, model: list[str], papers: Scratch) -> list[str]:
        return [
            *("-p", "--mode", "json", "--no-session", "--no-context-files", "--no-extensions"),
            *("--no-skills", "--no-prompt-templates", "--no-themes", *model),
            *([] if self.allows_tools else ["--no-tools"]),
        ]

    def hear(self, event: Value, transcript: Transcript) -> None:
        message = member(event, "message")
        if member(event, "type") != "message_end" or member(message, "role") != "assistant":
            return
        usage, reason = message.get("usage"), message.get("stopReason")
        sent, cost = (
            count(usage, "input", "cacheRead", "cacheWrite"),
            member(usage, "cost", "total"),
        )
        transcript.add(Usage(sent, count(usage, "output"), dollars(cost)))
        transcript.model = as_text(message.get("model") or "")
        transcript.text = text_of(message.get("content"))
        has_failed = reason in ("error", "aborted")
        transcript.error = as_text(message.get("errorMessage") or reason) if has_failed else None
