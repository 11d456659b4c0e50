"""Small stand-ins print what each program's source, or its SDK's types, say that it prints."""

import json
import shlex

import pytest
import trio

from pipo_lang.errors import PipoError
from tests.support.agents import KEY, LABEL, SPAM, agent, ask, config, define, usages

TEXT = f"Sure:\n```json\n{json.dumps(SPAM)}\n```"
COMMANDS = {"claude_code": "claude", "codex": "codex", "pi": "pi", "opencode": "opencode"}
READY = {
    "claude_code": """echo '{"loggedIn": true}'""",
    "codex": "echo 'Logged in using ChatGPT' >&2",
    "pi": "echo 'provider  model'; echo 'acme  small'",
    "opencode": "echo acme/small",
}
SCRIPT = """#!/bin/sh
case "$1" in
  --version) echo 1.0; exit;;
  auth|login|--list-models|models) {ready}; exit;;
esac
seen={seen}
printf '%s\\0' "$@" > $seen/args; cat > $seen/prompt; pwd > $seen/cwd; ls -A > $seen/files
env > $seen/env
for argument; do
  case "$previous" in
    --output-last-message) echo '{{"label": "spam"}}' > "$argument";;
    --output-schema) cp "$argument" $seen/schema;;
  esac
  previous=$argument
done
echo 'a notice'
printf '%s\\n' {events}
{then}
"""


def claude_result(**fields):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 20, "output_tokens": 8}
    return {"type": "result", "is_error": False, "usage": usage, "total_cost_usd": 0.5, **fields}


def pi_message(text, **fields):
    usage = {"input": 5, "cacheRead": 7, "cacheWrite": 3, "output": 4, "cost": {"total": 0.25}}
    content = [{"type": "thinking", "thinking": "{}"}, {"type": "text", "text": text}]
    message = {"role": "assistant", "content": content, "usage": usage, "stopReason": "stop"}
    return [{"type": type, "message": message | fields} for type in ("message_end", "turn_end")]


def opencode_step(text):
    tokens = {"input": 5, "output": 3, "reasoning": 1, "cache": {"read": 7, "write": 3}}
    finish = {"type": "step_finish", "part": {"cost": 0.25, "tokens": tokens}}
    return [{"type": "text", "part": {"text": text}}, finish]


ANSWERS = {
    "claude_code": [claude_result(result="", structured_output=SPAM)],
    "codex": [
        {"type": "error", "message": "Reconnecting... 1/5"},
        {
            "type": "turn.completed",
            "usage": {"input_tokens": 30, "cached_input_tokens": 20, "output_tokens": 8},
        },
    ],
    "pi": [*pi_message("Let me see."), *pi_message(TEXT)],
    "opencode": [*opencode_step("Let me see."), *opencode_step(TEXT)],
}


class Installed:
    def __init__(self, workspace, provider, events=None, *, ready=None, then=""):
        self.folder = workspace.folder.parent / "bin"
        self.folder.mkdir()
        self.path = self.folder / COMMANDS[provider]
        events = shlex.join(map(json.dumps, ANSWERS[provider] if events is None else events))
        parts = {"ready": ready or READY[provider], "seen": shlex.quote(str(self.folder))}
        self.path.write_text(SCRIPT.format(events=events, then=then, **parts))
        self.path.chmod(0o755)
        self.environ = {"PATH": f"{self.folder}:/usr/bin:/bin"}

    def seen(self, name):
        return (self.folder / name).read_text().removesuffix("\n")

    @property
    def switches(self):
        return " ".join(word or '""' for word in self.seen("args").split("\0")[:-1]) + self.seen(
            "env"
        )


@pytest.mark.parametrize(
    ("provider", "off", "on"),
    [
        ("claude_code", '--tools ""', "--permission-mode bypassPermissions"),
        ("codex", "--sandbox read-only", "--sandbox workspace-write"),
        ("pi", "--no-tools", "--mode json"),
        ("opencode", 'OPENCODE_PERMISSION={"*":"deny"', "--auto"),
    ],
)
async def test_it_answers_from_an_empty_folder_and_has_tools_only_if_allowed(
    workspace, provider, off, on
):
    program = Installed(workspace, provider)
    pricing = config(agents={provider: {"pricing": {"small": {"input": 1e4, "output": 25e3}}}})
    define(workspace, agent(provider, model="small"))
    assert await ask(workspace, environ=program.environ, config=pricing) == SPAM
    (usage,) = usages(workspace)
    assert (usage["input_tokens"], usage["output_tokens"], usage["cost_usd"]) == (30, 8, 0.5)
    assert program.seen("prompt").startswith("Label this")
    assert ("JSON Schema" in program.seen("prompt")) == (provider in ("pi", "opencode"))
    assert program.seen("files") == ""
    assert not await trio.Path(program.seen("cwd")).exists()
    assert off in program.switches
    assert "--model small" in program.switches

    define(workspace, agent(provider, allow_tools=True, cwd="."))
    assert await ask(workspace, environ=program.environ) == SPAM
    assert program.seen("cwd") == str(workspace.folder)
    assert on in program.switches
    assert off not in program.switches
    assert "--model" not in program.switches


async def test_codex_is_held_to_a_schema_only_if_strict_mode_takes_it(workspace):
    program = Installed(workspace, "codex")
    await ask(define(workspace, agent("codex")), environ=program.environ)
    assert json.loads(program.seen("schema")) == LABEL | {"additionalProperties": False}
    await ask(
        define(workspace, agent("codex"), schema=LABEL | {"required": []}), environ=program.environ
    )
    assert "--output-schema" not in program.switches
    assert "JSON Schema" in program.seen("prompt")


@pytest.mark.parametrize(
    ("provider", "events", "then", "type", "is_counted"),
    [
        (
            "claude_code",
            [claude_result(is_error=True, result="no luck", api_error_status=529)],
            "exit 1",
            "status",
            True,
        ),
        ("claude_code", [], "echo no luck >&2; exit 2", "exit", False),
        (
            "codex",
            [{"type": "turn.failed", "error": {"message": "no luck"}}],
            "exit 1",
            "exit",
            False,
        ),
        ("pi", pi_message("", stopReason="error", errorMessage="no luck"), "", "exit", True),
        ("pi", [7, {"type": "message_end"}, *pi_message("no luck")], "", "schema", True),
        (
            "opencode",
            [{"type": "error", "error": {"data": {"message": "no luck", "statusCode": 429}}}],
            "",
            "status",
            False,
        ),
    ],
)
async def test_a_failure_is_told_in_the_programs_words(
    workspace, provider, events, then, type, is_counted
):
    program = Installed(workspace, provider, events, then=then)
    error = await ask(define(workspace, agent(provider)), environ=program.environ)
    assert (error["type"], "no luck" in error["message"]) == (type, True)
    assert len(usages(workspace)) == is_counted


async def test_what_was_used_before_a_timeout_counts(workspace):
    program = Installed(workspace, "pi", then="sleep 60")
    error = await ask(define(workspace, agent("pi", timeout="1s")), environ=program.environ)
    assert error["type"] == "timeout"
    assert usages(workspace)[0]["cost_usd"] == 0.5


async def test_a_packet_cannot_pass_an_option_as_the_model(workspace):
    program = Installed(workspace, "opencode")
    define(workspace, agent("opencode", model="${data}"))
    assert (await ask(workspace, "--auto", environ=program.environ))["type"] == "breach"
    assert not (program.folder / "args").exists()


async def test_the_home_may_name_the_program_and_it_inherits_no_api_key(workspace):
    program = Installed(workspace, "pi")
    nodes = {"ask": agent("pi"), "never": {"filter": "false"}, "api": agent()}
    setting = {
        "environ": {"PATH": "/usr/bin:/bin", "ANTHROPIC_API_KEY": KEY},
        "config": config(agents={"pi": {"command": str(program.path)}}),
    }
    async with define(workspace, nodes=nodes).running(**setting) as live:
        await live.push(1)
    assert workspace.states() == ["filtered"]
    assert KEY not in program.seen("env")


@pytest.mark.parametrize(
    ("provider", "ready", "fix"),
    [
        ("claude_code", """echo '{"loggedIn": false}'; false""", "claude auth login"),
        ("codex", "false", "codex login"),
        ("pi", "echo 'No models available. Use /login'", "/login"),
        ("opencode", "true", "opencode auth login"),
    ],
)
def test_a_start_is_refused_with_the_command_that_fixes_it(workspace, provider, ready, fix):
    program = Installed(workspace, provider, ready=ready)
    define(workspace, agent(provider))
    for environ, hint in (
        (program.environ, fix),
        ({"PATH": str(workspace.folder)}, "npm install -g"),
    ):
        with pytest.raises(PipoError) as refusal, workspace.assembled(environ=environ):
            pass
        assert hint in refusal.value.hint
