"""Print an agent's pipeline for the human who decides on it.

Every line of a file stands behind a gutter, so none can pass for Pipo's own. The effects come
last, where no length of file can scroll them away from the question.
"""

import os
import re

from pipo_cli.effect_list import show_effects
from pipo_cli.invocation import Invocation
from pipo_cli.visible import visible
from pipo_lang.values import Value

__all__ = ["show_approval", "state_of"]

# The rarer breaks end a line for some parsers and not for others, so they are shown as well.
_BREAK = re.compile(r"\r?\n|(?<=[\r\u2028\u2029])")


def state_of(approval: Value) -> str:
    return f"{approval['effective']}{' (edited)' * approval['changed']}"


def show_approval(invocation: Invocation, approval: Value) -> None:
    folder = os.path.dirname(approval["file"])
    for content in approval["contents"]:
        _show_file(invocation, folder, content)
    invocation.say(f"{approval['name']}, written by {approval['by']} at {approval['requested_at']}")
    if reason := approval["reason"]:
        invocation.say(f"the agent's reason: {reason!r}")
    invocation.say(f"approval: {state_of(approval)}")
    if approval["decided_by"]:
        note = f": {approval['note']!r}" if approval["note"] else ""
        invocation.say(f"last {approval['state']} by {approval['decided_by']}{note}")
    invocation.say()
    show_effects(invocation, approval["reach"])
    for content in approval["contents"]:
        lines = _lines_of(content)
        if number := next((n for n, line in enumerate(lines, 1) if visible(line) != line), None):
            fault = f"holds unseen characters, shown as escapes, first on line {number}"
            invocation.announce("warning", f"warning: {content['path']} {fault}")
    if obstacle := approval.get("obstacle"):
        invocation.announce("warning", f"its effects are unknown: {obstacle['message']}")
    invocation.say(f"hash: {approval['current_hash']}")


def _show_file(invocation: Invocation, folder: str, content: Value) -> None:
    size = "missing" if content.get("missing") else f"{content['size']:,} bytes"
    invocation.say(f"{os.path.join(folder, content['path'])} ({size})", colour="cyan")
    for number, line in enumerate(_lines_of(content), 1):
        invocation.say(f"{number:5} | {visible(line)}")
    invocation.say()


def _lines_of(content: Value) -> list[str]:
    lines = _BREAK.split(content["text"] or "")
    return lines if lines[-1] else lines[:-1]
