"""Pipelines with agent nodes, and the replies of a model's API."""

import json

from pipo_lang.model.structure import structure
from pipo_runner.config import Config
from tests.support.workspace import to_file, until

LABEL = {"type": "object", "properties": {"label": {"type": "string"}}, "required": ["label"]}
SPAM = {"label": "spam"}
KEY = "sk-a-key-for-tests"


def agent(provider="claude_api", on_error=None, **settings):
    settings = {"prompt": "Label ${data}", "schema": "answer.json", **settings}
    if provider.endswith("_api"):
        settings.setdefault("model", "claude-sonnet-5-5")
    return {"agent": provider, "with": settings, **({"on_error": on_error} if on_error else {})}


def define(workspace, node=None, *, schema=LABEL, **keys):
    (workspace.folder / "answer.json").write_text(json.dumps(schema))
    defaults = {"input": {"via": "push"}, "nodes": {"ask": node or agent()}, "output": to_file()}
    return workspace.define(**defaults | keys)


def config(**keys):
    return structure(keys, Config)


def claude_reply(answer=SPAM, *, sent=1000, received=100, **fields):
    block = {"type": "tool_use", "id": "toolu_1", "name": "pipo_output", "input": answer}
    usage = {"input_tokens": sent, "output_tokens": received, "cache_read_input_tokens": None}
    return {"content": [block], "stop_reason": "tool_use", "usage": usage, **fields}


async def ask(workspace, data="this", **setting):
    """Run one packet to its end. Gives its result, or else its error."""
    async with workspace.running(**setting) as live:
        id = await live.push(data)
        await until(lambda: workspace.states()[-1] in ("delivered", "dead_lettered"))
        packet = (await live.do("packet", packet_id=id))["packet"]
    return packet["error"] or packet["data"]


def usages(workspace, number=1):
    return [detail for type, _, detail in workspace.events(number) if type == "agent.usage"]
