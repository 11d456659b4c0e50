"""Ways to work a live runner and to ask what became of it."""

import json
from contextlib import asynccontextmanager
from typing import NamedTuple

import pytest
import trio

from pipo_lang.errors import PipoError
from tests.support.virtual import EPOCH_MS, running

AGENT = {"control": True}


class Event(NamedTuple):
    at: float  # in seconds of the virtual clock
    unit: str | None
    node: str | None
    detail: object


def call(path, *sources, **keys):
    """An http tap that the endpoint knows by its path."""
    node = {"tap": "http", "with": {"url": f"http://destination.test/{path}"}, **keys}
    return node | ({"from": list(sources)} if sources else {})


def mapping(data, **keys):
    return {"transform": "map", "with": {"data": data}, **keys}


def refusing(*paths):
    """An endpoint's answer: 400 at these paths."""
    return lambda seen: 400 if seen.path[1:] in paths else 200


def paths(endpoint):
    return [seen.path[1:] for seen in endpoint.seen]


def journaled(workspace, type):
    sql = "select at, id, events from steps left join units on number = unit order by seq"
    return [
        Event((row["at"] - EPOCH_MS) / 1000, row["id"], node, detail)
        for row in workspace.query(sql, db=workspace.journal)
        for kind, node, detail, *_ in json.loads(row["events"])
        if kind == type
    ]


def times(workspace, type):
    return [event.at for event in journaled(workspace, type)]


def by_branch(workspace, column="state"):
    """For a journal with one packet, whose own branch is the empty one."""
    return {unit["id"].partition(":")[2]: unit[column] for unit in workspace.units()}


async def settle():
    """On the virtual clock, time passes only once nothing is left to do."""
    await trio.sleep(0.1)


async def push_each(live, *packets):
    ids = [await live.push(data) for data in packets]
    await settle()
    return ids


async def counts(live, *names):
    stats = (await live.do("status"))["stats"]
    return tuple(stats[name] for name in names)


async def refusal(live, op, **args):
    with pytest.raises(PipoError) as refused:
        await live.do(op, **args)
    assert refused.value.hint
    return refused.value


@asynccontextmanager
async def ending_by(how, workspace, endpoint=None, **setting):
    """Like `running`, but leaving the block is a "drain", a "stop" or a "crash"."""
    with trio.CancelScope() as life:
        async with running(workspace, endpoint, **setting) as live:
            yield live
            if how == "crash":
                life.cancel()
                await trio.lowlevel.checkpoint()
            await live.do(how)
