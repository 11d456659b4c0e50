"""What an agent is told when a call fails one of the checks, and what it can do about that."""

from collections.abc import Sequence

from pipo_lang.errors import PipoError
from pipo_lang.wording import listed, quoted

__all__ = [
    "beyond_scope",
    "closed",
    "not_an_action",
    "off_the_list",
    "saved_fixtures",
    "unknown",
    "unstarted",
]


def beyond_scope(tool: str, needed: str, held: str) -> PipoError:
    message = f"{tool} needs the scope '{needed}', and this token has '{held}'"
    hint = f"ask the human to connect you again with the scope '{needed}'"
    return PipoError("forbidden", message, hint=hint)


def unknown(name: str) -> PipoError:
    """The same whether it is missing or hidden."""
    hint = "list_pipelines gives the names; to check or test a new text, leave `pipeline` out"
    return PipoError("not_found", f"there is no pipeline {quoted(name)}", hint=hint)


def off_the_list(name: str) -> PipoError:
    message = f"this token is limited to certain pipelines, and {quoted(name)} is not among them"
    hint = "ask the human to connect you again with that name among your pipelines"
    return PipoError("forbidden", message, hint=hint)


def unstarted(name: str) -> PipoError:
    hint = "list_approvals shows whether the human has approved it; then call start_pipeline"
    return PipoError("invalid_state", f"{name} is written, but has never been started", hint=hint)


def closed(name: str, *, is_own: bool) -> PipoError:
    hint = "ask the human to set `agent.control: true` in its file"
    if is_own:
        hint = (
            "call stop_pipeline, write it again with `agent.control: true` through "
            "create_pipeline, and start it once that is approved"
        )
    return PipoError("forbidden", f"{name} is not open to agents", hint=hint)


def not_an_action(name: str, action: str, actions: Sequence[str]) -> PipoError:
    allowed = f"only {listed(actions, 'and')}" if actions else "no action"
    hint = f"ask the human to do it, or to add {action} to `agent.actions` in its file"
    return PipoError("forbidden", f"{name} allows agents {allowed}, not {action}", hint=hint)


def saved_fixtures(why: str) -> PipoError:
    hint = 'pass fixtures of your own, such as [{"name": "sample", "data": {}}]'
    return PipoError("forbidden", f"{why}, so its saved fixtures are not open to agents", hint=hint)
