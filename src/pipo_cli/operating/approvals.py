"""Print an agent's pipeline for the human who decides on it.

Every line of a file stands behind a gutter, so none can pass for Pipo's own. The effects come
last, where no length of file can scroll them away from the question.
"""

import os
from itertools import groupby

from pipo_cli.invocation import Invocation
from pipo_lang.values import Value

__all__ = ["show_approval", "state_of"]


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
    _show_effects(invocation, approval["reach"])
    for content in approval["contents"]:
        if content["text"] is None and not content.get("missing"):
            path = os.path.join(folder, content["path"])
            invocation.announce("warning", f"{path} is too large to show; read it there")
    if obstacle := approval.get("obstacle"):
        invocation.announce("warning", f"its effects are unknown: {obstacle['message']}")
    invocation.say(f"hash: {approval['current_hash']}")


def _show_file(invocation: Invocation, folder: str, content: Value) -> None:
    size = "missing" if content.get("missing") else f"{content['size']:,} bytes"
    invocation.say(f"{os.path.join(folder, content['path'])} ({size})", colour="cyan")
    if text := content["text"]:
        # Only where a parser would also end the line: other breaks are shown escaped.
        lines = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")
        for number, line in enumerate(lines, 1):
            invocation.say(f"{number:5} | {line}")
    invocation.say()


def _show_effects(invocation: Invocation, effects: list[Value]) -> None:
    width = max((len(effect["place"]) for effect in effects), default=0)
    for kind, group in groupby(effects, key=lambda effect: str(effect["kind"])):
        invocation.say(kind.replace("_", " "))
        for effect in group:
            hold, colour = ("enforced", None) if effect["enforced"] else ("declared", "yellow")
            line = f"  {effect['place']:{width}}  {hold}  {effect['target']}"
            invocation.say(line, colour=colour)
