"""A lookup stops at a huge value before it holds it, and a large packet is no such value."""

import json
import tracemalloc

import pytest

from pipo_connectors.sqlite import reader
from tests.support.workspace import to_file, to_sqlite, until

MIB = 1 << 20


def define_lookup(workspace, query):
    workspace.query("create table if not exists rows (id)")
    asked = {"path": "out.db", "query": query, "params": ["${data}"], "first": True}
    nodes = {"find": {"transform": "sqlite", "with": asked}}
    return workspace.define(nodes=nodes, output=to_file())


@pytest.mark.parametrize("query", ["select zeroblob(?)", "select hex(zeroblob(? / 2))"])
async def test_a_huge_value_is_refused_before_it_is_built(workspace, query):
    async with define_lookup(workspace, query).running() as live:
        tracemalloc.start()
        try:
            await live.accept(65 * MIB)
            await until(lambda: workspace.states() == ["dead_lettered"])
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert workspace.units()[0]["error"]["type"] == "too_large"
    assert peak < 16 * MIB


async def test_a_lookup_may_work_on_a_value_that_it_could_not_give(workspace):
    await define_lookup(workspace, "select length(hex(zeroblob(?))) as n").deliver(10 * MIB)
    assert json.loads(workspace.text())["data"] == {"n": 20 * MIB}


async def test_writes_and_checks_do_not_share_a_lookups_limit(workspace, monkeypatch):
    monkeypatch.setattr(reader, "_MOST_VALUE_BYTES", 1000)
    delivered = {"check": "query", "with": {"sql": "select length(text) = 2000 from rows"}}
    await workspace.define(output=to_sqlite(), delivered=delivered).deliver({"text": "x" * 2000})
    assert workspace.states() == ["delivered"]
