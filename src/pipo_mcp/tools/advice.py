"""Turn a hint for a person at a terminal into one that an agent can follow."""

import re
from types import MappingProxyType

__all__ = ["for_an_agent"]

_COMMAND = re.compile(r"`pipo ((?:dlq replay|[a-z]+))[^`]*`")
_FLAG = re.compile(r"(?<![\w'\"`-])--(listen|home|fixtures|from|yes|hash)\b")

_TOOLS = MappingProxyType(
    {
        "ack": "ack",
        "check": "check_pipo",
        "dlq": "list_dlq",
        "dlq replay": "replay",
        "history": "the resource pipo://pipelines/<name>/versions",
        "inspect": "inspect_packet",
        "packets": "inspect_packet",
        "push": "push",
        "rerun": "rerun",
        "resume": "resume",
        "start": "start_pipeline",
        "status": "get_status",
        "stop": "stop_pipeline",
        "test": "test_pipeline",
    }
)
_ASK = "ask the human who runs Pipo to look into this"
# For what no tool does, the whole hint is replaced.
_INSTEAD = MappingProxyType(
    {
        "apply": "propose_change alters a running pipeline; for a restart, ask the human",
        "approvals": "ask the human to approve it; list_approvals shows when they have",
        "effects": "a step may reach only the hosts and folders that its settings name",
        "logs": "see get_events, or ask the human to read the pipeline's log",
        "proposals": "get_proposal shows how it stands; only a human can apply or reject it",
        "trust": "ask the human to read the pipeline and to trust its folder",
        "listen": "give the http input a free port as `listen`, or ask the human to choose one",
        "fixtures": "pass `fixtures`, such as [{name: 'sample', data: {…}}]",
    }
)


def for_an_agent(hint: str) -> str:
    if "with over_budget" in hint:
        return "wait until then, or ask the human to lift the cap for the day"
    for word in (*_COMMAND.findall(hint), *_FLAG.findall(hint)):
        if word not in _TOOLS:
            return _INSTEAD.get(word, _ASK)
    hint = _COMMAND.sub(lambda found: _TOOLS[found[1]], hint)
    return hint.replace("--current", "`current`")
