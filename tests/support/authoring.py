"""An agent and a human at one engine, with no MCP between them."""

import json
from contextlib import asynccontextmanager

import pytest

from pipo_lang.errors import PipoError


def source(name="orders", *, fn=None, path="out.jsonl", **keys):
    nodes = {"step": {"from": "input", "transform": "fn.f"}} if fn else {}
    definition = {
        "pipo": 1,
        "name": name,
        **({"fn": fn} if fn else {}),
        "input": {"via": "http"},
        "nodes": nodes,
        "output": {"from": "step" if fn else "input", "to": "file", "with": {"path": path}},
    }
    return json.dumps(definition | keys, indent=1)


class Desk:
    def __init__(self, engine, client):
        self.engine, self.client = engine, client

    async def ask(self, op, /, **args):
        return await self.engine.perform(op, args)

    async def refused(self, asking):
        with pytest.raises(PipoError) as caught:
            await asking
        assert caught.value.hint
        return caught.value

    async def create(self, name="orders", files=None, *, by="bot", **keys):
        text = source(name, **keys)
        return await self.ask("create_pipeline", pipeline=name, source=text, files=files, by=by)

    async def approve(self, name="orders", **args):
        shown = await self.ask("approval", name=name)
        return await self.ask("approve", name=name, hash=shown["current_hash"], **args)

    async def state(self, name="orders"):
        return (await self.ask("approval", name=name))["effective"]

    async def start(self, name="orders"):
        return await self.ask("start_for_agent", name=name, by="bot")


@asynccontextmanager
async def desk_at(site, **settings):
    site.configure(**{"workspace": str(site.folder)} | settings)
    async with site.engine() as (engine, client):
        yield Desk(engine, client)
